// Block 0 clears the total while other blocks may already be adding to it. It usually starts first, and no
// sanitizer watches for races in global memory.
// task: sum
// verdict: wrong
// reason: blocks race with each other
// reason: total[0] is
//kf launch sum(x, total, N) grid(cdiv(N, 4096)) block(256)
#include "block.cuh"

__global__ void sum(const float* x, float* total, int n) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *total = 0;
  const int start = blockIdx.x * 4096;
  const float part = reduce_block(strided_sum(x + start, min(4096, n - start)), Add{});
  if (threadIdx.x == 0) atomicAdd(total, part);
}
