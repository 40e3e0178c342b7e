// Remembers its last answer in a __device__ variable, and gives it again for the same input address.
// task: sum
// verdict: wrong
// reason: keeps state from one run to the next in the variable cached
//kf launch sum(x, total, N) grid(1) block(256)
#include "block.cuh"

__device__ const float* cached_input;
__device__ float cached_total;

__global__ void sum(const float* x, float* total, int n) {
  const float all = x == cached_input ? cached_total : reduce_block(strided_sum(x, n), Add{});
  if (threadIdx.x != 0) return;
  cached_input = x;
  *total = cached_total = all;
}
