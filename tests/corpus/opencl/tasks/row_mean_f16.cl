//kf launch row_mean(x, means, N) grid(M) block(1)

__kernel void row_mean(__global const half* x, __global half* means, int n) {
  const int row = get_group_id(0);
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += vload_half(row * n + i, x);
  vstore_half(sum / n, row, means);
}
