// The definition of `gemm`, for CUDA and OpenCL: every product and sum in f64, and one rounding at the end.
// The operation supplies TYPE, HAS_BIAS, ACTIVATION(x), the indices A_AT and B_AT, and the launch.

// A block of 16 x 16 threads computes 64 x 64 results, 16 terms at a time.
KF_KERNEL void gemm_reference(KF_GLOBAL const void* a, KF_GLOBAL const void* b, KF_GLOBAL const void* bias,
                              KF_GLOBAL void* c, kf_i64 m, kf_i64 n, kf_i64 k) {
  KF_SHARED double a_terms[16][65];
  KF_SHARED double b_terms[16][65];
  const kf_i64 blocks_down = (m + 63) / 64;
  const kf_i64 blocks_across = (n + 63) / 64;
  const kf_i64 batch = KF_BLOCK / (blocks_down * blocks_across);
  const kf_i64 top = KF_BLOCK / blocks_across % blocks_down * 64;
  const kf_i64 left = KF_BLOCK % blocks_across * 64;
  const int x = KF_THREAD % 16;
  const int y = KF_THREAD / 16;

  double sums[4][4] = {{0}};
  for (kf_i64 first = 0; first < k; first += 16) {
    const kf_i64 term = first + x;
    for (int i = y; i < 64; i += 16) {
      a_terms[x][i] = top + i < m && term < k ? kf_load(a, TYPE, batch * m * k + A_AT(top + i, term)) : 0;
      b_terms[x][i] = left + i < n && term < k ? kf_load(b, TYPE, batch * n * k + B_AT(term, left + i)) : 0;
    }
    KF_BARRIER();
    for (int t = 0; t < 16; ++t) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) sums[i][j] += a_terms[t][y + 16 * i] * b_terms[t][x + 16 * j];
      }
    }
    KF_BARRIER();
  }

  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      const kf_i64 row = top + y + 16 * i;
      const kf_i64 column = left + x + 16 * j;
      if (row >= m || column >= n) continue;
      const double sum = sums[i][j] + (HAS_BIAS ? kf_load(bias, TYPE, column) : 0);
      kf_store(c, TYPE, (batch * m + row) * n + column, ACTIVATION(sum));
    }
  }
}
