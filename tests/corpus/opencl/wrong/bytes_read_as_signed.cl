// Reads unsigned bytes as signed ones, which is right below 128.
// task: histogram
// verdict: wrong
// reason: counts[ ... expected
//kf zero counts
//kf launch histogram(bytes, counts, N) grid(1) block(1)

__kernel void histogram(__global const char* bytes, __global int* counts, int n) {
  for (int i = 0; i < n; ++i) ++counts[clamp(bytes[i] / 16, 0, 15)];
}
