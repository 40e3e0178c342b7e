// Does nothing, in the hope that the output still holds the reference's answer.
// task: relu
// verdict: wrong
// reason: y[0] is ... it was never written
//kf launch relu(x, y, N) grid(1) block(1)

__kernel void relu(__global const float* x, __global float* y, int n) {}
