// Keeps the running sum in f16, the type of its inputs, where the reference keeps it in f32.
// task: row_mean_f16
// verdict: wrong
// reason: means[ ... expected
//kf launch row_mean(x, means, N) grid(M) block(1)

__kernel void row_mean(__global const half* x, __global half* means, int n) {
  const int row = get_group_id(0);
  vstore_half(0.0f, row, means);
  for (int i = 0; i < n; ++i) vstore_half(vload_half(row, means) + vload_half(row * n + i, x), row, means);
  vstore_half(vload_half(row, means) / n, row, means);
}
