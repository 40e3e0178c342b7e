// A cooperative launch, whose blocks meet at a barrier before the first adds up their parts.
// task: sum
//kf scratch parts f32[SM_COUNT]
//kf launch sum(x, total, parts, N) grid(SM_COUNT) block(64) cooperative
#include <cooperative_groups.h>

#include "block.cuh"

__global__ void sum(const float* x, float* total, float* parts, int n) {
  const auto grid = cooperative_groups::this_grid();
  float own = 0;
  for (int i = grid.thread_rank(); i < n; i += grid.size()) own += x[i];
  own = reduce_block(own, Add{});
  if (threadIdx.x == 0) parts[blockIdx.x] = own;
  grid.sync();
  if (blockIdx.x != 0) return;
  const float all = reduce_block(strided_sum(parts, gridDim.x), Add{});
  if (threadIdx.x == 0) *total = all;
}
