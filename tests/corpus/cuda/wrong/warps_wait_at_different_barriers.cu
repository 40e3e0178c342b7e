// The two warps call __syncthreads in different branches. The hardware pairs the calls up all the same, so
// only synccheck sees it.
// task: row_sum
// verdict: wrong
// reason: synccheck: Barrier error detected. Divergent thread(s) in block
//kf launch row_sum(x, sums, N) grid(M) block(64)
#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  __shared__ float of_second_warp;
  const float own = reduce_warp(strided_sum(x + blockIdx.x * n, n), Add{});
  if (threadIdx.x < 32) {
    __syncthreads();
    if (threadIdx.x == 0) sums[blockIdx.x] = own + of_second_warp;
  } else {
    if (threadIdx.x == 32) of_second_warp = own;
    __syncthreads();
  }
}
