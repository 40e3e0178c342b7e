// c = a b, through square tiles in local memory. Each work-item computes ROWS elements of one column.
//kf tune TILE = 8, 16, 32
//kf tune ROWS = 1, 4, 8
//kf launch matmul<TILE, ROWS>(a, b, c, M, N, K, local(f32[TILE * TILE]), local(f32[TILE * TILE])) grid(cdiv(N, TILE), cdiv(M, TILE)) block(TILE, TILE // ROWS)
#include <sycl/sycl.hpp>

template <int Tile, int Rows>
void matmul(sycl::nd_item<2> item, const float* a, const float* b, float* c, int m, int n, int k,
            sycl::local_accessor<float, 1> a_tile, sycl::local_accessor<float, 1> b_tile) {
  // The launch's x is SYCL's last dimension.
  const int x = item.get_local_id(1);
  const int y = item.get_local_id(0) * Rows;
  const int column = item.get_global_id(1);
  const int row = item.get_global_id(0) * Rows;
  float sums[Rows] = {};
  for (int start = 0; start < k; start += Tile) {
    for (int r = 0; r < Rows; ++r) {
      a_tile[(y + r) * Tile + x] = row + r < m && start + x < k ? a[(row + r) * k + start + x] : 0;
      b_tile[(y + r) * Tile + x] = start + y + r < k && column < n ? b[(start + y + r) * n + column] : 0;
    }
    sycl::group_barrier(item.get_group());
    for (int step = 0; step < Tile; ++step) {
      for (int r = 0; r < Rows; ++r) sums[r] += a_tile[(y + r) * Tile + step] * b_tile[step * Tile + x];
    }
    sycl::group_barrier(item.get_group());
  }
  for (int r = 0; r < Rows; ++r) {
    if (row + r < m && column < n) c[(row + r) * n + column] = sums[r];
  }
}
