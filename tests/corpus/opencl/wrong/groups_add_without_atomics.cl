// Groups add their counts to the same bins with plain loads and stores. They seldom collide.
// task: histogram
// verdict: wrong
// reason: oclgrind: ... data race at global memory
// reason: counts[ ... expected
//kf zero counts
//kf launch histogram(bytes, counts, N) grid(2) block(1)

__kernel void histogram(__global const uchar* bytes, __global int* counts, int n) {
  int own[16] = {0};
  for (int i = get_global_id(0); i < n; i += 2) ++own[bytes[i] / 16];
  for (int bin = 0; bin < 16; ++bin) counts[bin] += own[bin];
}
