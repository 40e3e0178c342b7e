// Multiplies tiles in local memory, and sums each tile's products before adding them to the rest.
// task: matmul_independent
//kf launch matmul(a, b, c, M, N, K) grid(cdiv(N, 8), cdiv(M, 8)) block(8, 8)

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int m, int n,
                     int k) {
  __local float a_tile[8][8], b_tile[8][8];
  const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < k; start += 8) {
    a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    b_tile[y][x] = column < n && start + y < k ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float part = 0;
    for (int i = 0; i < 8; ++i) part += a_tile[y][i] * b_tile[i][x];
    sum += part;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
