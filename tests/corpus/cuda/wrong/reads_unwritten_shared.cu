// Takes the maximum of 32 shared slots where only four warps wrote one. fmaxf hides a NaN, and no sanitizer
// watches for this by default.
// task: row_max
// verdict: wrong
// reason: largest[ ... expected
//kf launch row_max(x, largest, N) grid(M) block(128)
#include "block.cuh"

__global__ void row_max(const float* x, float* largest, int n) {
  __shared__ float of_warp[32];
  float best = lowest_float;
  for (int i = threadIdx.x; i < n; i += blockDim.x) best = fmaxf(best, x[blockIdx.x * n + i]);
  best = reduce_warp(best, Max{});
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = best;
  __syncthreads();
  best = reduce_warp(of_warp[threadIdx.x % 32], Max{});
  if (threadIdx.x == 0) largest[blockIdx.x] = best;
}
