// Caps the grid at 1,024 groups but has no loop, so it misses everything past 65,536 elements.
// task: relu
// verdict: wrong
// reason: y[65536] is ... it was never written
//kf launch relu(x, y, N) grid(min(cdiv(N, 64), 1024)) block(64)

__kernel void relu(__global const float* x, __global float* y, int n) {
  const int i = get_global_id(0);
  if (i < n) y[i] = fmax(x[i], 0);
}
