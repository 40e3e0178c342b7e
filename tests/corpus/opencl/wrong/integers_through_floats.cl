// Averages integers as floats, which is exact only below 2^24.
// task: midpoint
// verdict: wrong
// reason: middle[ ... heavy-tailed inputs
//kf launch midpoint(a, b, middle, N) grid(cdiv(N, 64)) block(64)

__kernel void midpoint(__global const int* a, __global const int* b, __global int* middle, int n) {
  const int i = get_global_id(0);
  if (i < n) middle[i] = (int)(((float)a[i] + (float)b[i]) * 0.5f);
}
