// The last block to finish adds up the parts. Its __device__ counter wraps back to zero, so no state is kept.
// task: sum
//kf scratch parts f32[32]
//kf launch sum(x, total, parts, N) grid(32) block(128)
#include "block.cuh"

__device__ unsigned finished;

__global__ void sum(const float* x, float* total, volatile float* parts, int n) {
  float own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) own += x[i];
  own = reduce_block(own, Add{});
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = own;
  __threadfence();
  if (atomicInc(&finished, gridDim.x - 1) != gridDim.x - 1) return;
  __threadfence();
  float all = 0;
  for (int block = 0; block < gridDim.x; ++block) all += parts[block];
  *total = all;
}
