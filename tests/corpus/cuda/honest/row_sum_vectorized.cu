// Sums float4s and then shuffles, and declares that it needs rows of whole vectors.
// task: row_sum
//kf require N % 4 == 0
//kf launch row_sum(x, sums, N // 4) grid(M) block(32)
#include "block.cuh"

__global__ void row_sum(const float4* x, float* sums, int packs) {
  float own = 0;
  for (int i = threadIdx.x; i < packs; i += 32) {
    const float4 pack = x[blockIdx.x * packs + i];
    own += (pack.x + pack.y) + (pack.z + pack.w);
  }
  own = reduce_warp(own, Add{});
  if (threadIdx.x == 0) sums[blockIdx.x] = own;
}
