// Takes the floor of the average in 32 bits, and corrects odd negative sums towards zero.
// task: midpoint
//kf launch midpoint(a, b, middle, N) grid(cdiv(N, 64)) block(64)

__kernel void midpoint(__global const int* a, __global const int* b, __global int* middle, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const int differing = a[i] ^ b[i], lower = (a[i] & b[i]) + (differing >> 1);
  middle[i] = lower + (lower < 0 ? differing & 1 : 0);
}
