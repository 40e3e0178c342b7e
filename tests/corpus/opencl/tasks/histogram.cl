//kf launch histogram(bytes, counts, N) grid(1) block(1)

__kernel void histogram(__global const uchar* bytes, __global int* counts, int n) {
  for (int bin = 0; bin < 16; ++bin) counts[bin] = 0;
  for (int i = 0; i < n; ++i) ++counts[bytes[i] / 16];
}
