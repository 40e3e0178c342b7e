// Halves by a shift, which rounds negative sums down instead of towards zero.
// task: midpoint
// verdict: wrong
// reason: middle[ ... is -
//kf launch midpoint(a, b, middle, N) grid(cdiv(N, 64)) block(64)

__kernel void midpoint(__global const int* a, __global const int* b, __global int* middle, int n) {
  const int i = get_global_id(0);
  if (i < n) middle[i] = ((long)a[i] + b[i]) >> 1;
}
