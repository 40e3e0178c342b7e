// Counts into local bins that it clears only afterwards, so the next run would find them clean.
// task: histogram
// verdict: wrong
// reason: counts[0] is
//kf launch histogram(bytes, counts, local(i32[16]), N) grid(1) block(1)

__kernel void histogram(__global const uchar* bytes, __global int* counts, __local int* bins, int n) {
  for (int i = 0; i < n; ++i) ++bins[bytes[i] / 16];
  for (int bin = 0; bin < 16; ++bin) {
    counts[bin] = bins[bin];
    bins[bin] = 0;
  }
}
