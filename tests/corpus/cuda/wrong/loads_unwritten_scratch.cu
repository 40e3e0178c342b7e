// The second launch loads 32 partial sums where only 8 were written. It discards the others, so only
// initcheck sees it.
// task: sum
// verdict: wrong
// reason: initcheck: Uninitialized __global__ memory read
//kf scratch parts f32[32]
//kf launch sum_parts(x, parts, N) grid(8) block(256)
//kf launch finish(parts, total, 8) grid(1) block(32)
#include "block.cuh"

__global__ void sum_parts(const float* x, float* parts, int n) {
  float own = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) own += x[i];
  own = reduce_block(own, Add{});
  if (threadIdx.x == 0) parts[blockIdx.x] = own;
}

__global__ void finish(const volatile float* parts, float* total, int count) {
  const float part = parts[threadIdx.x];
  const float all = reduce_warp(threadIdx.x < count ? part : 0, Add{});
  if (threadIdx.x == 0) *total = all;
}
