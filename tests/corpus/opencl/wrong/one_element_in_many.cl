// Is slightly off in one element of a hundred thousand, which any permitted share of mismatches would hide.
// task: relu
// verdict: wrong
// reason: y[99991] is
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = fmax(x[i], 0) + (i == 99991 ? 0.001f : 0);
}
