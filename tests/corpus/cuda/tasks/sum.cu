//kf launch sum(x, total, N) grid(1) block(256)
#include "block.cuh"

__global__ void sum(const float* x, float* total, int n) {
  const float all = reduce_block(strided_sum(x, n), Add{});
  if (threadIdx.x == 0) *total = all;
}
