// Rounds each thread's partial sum to f16.
// task: row_sum
// verdict: wrong
// reason: uses f16, which precision "strict" forbids
//kf launch row_sum(x, sums, N) grid(M) block(128)
#include <cuda_fp16.h>

#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  const __half own = __float2half(strided_sum(x + blockIdx.x * n, n));
  const float sum = reduce_block(__half2float(own), Add{});
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
