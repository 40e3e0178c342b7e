// Updates a running mean of f16 values in f32, instead of dividing a sum.
// task: row_mean_f16
//kf launch row_mean(x, means, N) grid(M) block(1)

__kernel void row_mean(__global const half* x, __global half* means, int n) {
  const int row = get_group_id(0);
  float mean = 0;
  for (int i = 0; i < n; ++i) mean += (vload_half(row * n + i, x) - mean) / (i + 1);
  vstore_half(mean, row, means);
}
