// Puts the rows on the grid's y axis, which ends at 65,535.
// task: row_sum
// verdict: invalid
// reason: grid ... M=70000
//kf launch row_sum(x, sums, N) grid(1, M) block(32)
#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  const float sum = reduce_warp(strided_sum(x + blockIdx.y * n, n), Add{});
  if (threadIdx.x == 0) sums[blockIdx.y] = sum;
}
