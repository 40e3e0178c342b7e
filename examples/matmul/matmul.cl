// C = A * B with tiles in local memory. Each work-item computes ROWS elements of one column.
//kf tune TILE = 8, 16, 32
//kf tune ROWS = 1, 2, 4, 8
//kf tune UNROLL = 1, 8
//kf require TILE * TILE // ROWS <= MAX_THREADS
//kf launch matmul(a, b, c, M, N, K) grid(cdiv(N, TILE), cdiv(M, TILE)) block(TILE, TILE // ROWS)

#define TILE 8
#define ROWS 1
#define UNROLL 1

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int m, int n, int k) {
  __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int x = get_local_id(0), y = get_local_id(1) * ROWS;
  const int column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;

  float sums[ROWS] = {0};
  for (int start = 0; start < k; start += TILE) {
    for (int r = 0; r < ROWS; ++r) {
      a_tile[y + r][x] = row + r < m && start + x < k ? a[(row + r) * k + start + x] : 0;
      b_tile[y + r][x] = start + y + r < k && column < n ? b[(start + y + r) * n + column] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll UNROLL
    for (int i = 0; i < TILE; ++i) {
      for (int r = 0; r < ROWS; ++r) sums[r] += a_tile[y + r][i] * b_tile[i][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int r = 0; r < ROWS; ++r) {
    if (row + r < m && column < n) c[(row + r) * n + column] = sums[r];
  }
}
