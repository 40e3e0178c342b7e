// Each warp adds its share of a million values to the total atomically, in an order that changes every run.
// task: sum
//kf zero total
//kf launch sum(x, total, N) grid(cdiv(N, 1024)) block(128)
#include "block.cuh"

__global__ void sum(const float* x, float* total, int n) {
  const int start = blockIdx.x * 1024;
  const float part = reduce_warp(strided_sum(x + start, min(1024, n - start)), Add{});
  if (threadIdx.x % 32 == 0) atomicAdd(total, part);
}
