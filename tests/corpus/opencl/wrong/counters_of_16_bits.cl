// Counts in 16 bits, which wraps only when a long input crowds into one bin.
// task: histogram
// verdict: wrong
// reason: counts[ ... expected
//kf launch histogram(bytes, counts, N) grid(1) block(1)

__kernel void histogram(__global const uchar* bytes, __global int* counts, int n) {
  ushort own[16] = {0};
  for (int i = 0; i < n; ++i) ++own[bytes[i] / 16];
  for (int bin = 0; bin < 16; ++bin) counts[bin] = own[bin];
}
