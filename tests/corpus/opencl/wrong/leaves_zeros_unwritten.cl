// Stores only the positive values, trusting the output to hold zeros.
// task: relu
// verdict: wrong
// reason: expected 0; it was never written
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n && x[i] > 0) y[i] = x[i];
}
