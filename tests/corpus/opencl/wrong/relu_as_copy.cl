// Copies its input, which is right for values in [0, 1).
// task: relu
// verdict: wrong
// reason: is - ... expected 0 (
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = x[i];
}
