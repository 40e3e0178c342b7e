// Guards its load but not its store, so the last group writes beyond the output.
// task: relu
// verdict: wrong
// reason: writes out of bounds, 0 bytes past the end of y
//kf launch relu(x, y, N) grid(cdiv(N, 64)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  y[i] = i < n ? fmax(x[i], 0) : 0;
}
