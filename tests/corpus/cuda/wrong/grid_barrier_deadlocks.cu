// Waits for every block of a grid that is too large to be resident at once.
// task: sum
// verdict: timeout
// reason: did not finish
//kf scratch arrived i32[1]
//kf zero arrived, total
//kf launch sum(x, total, arrived, N) grid(cdiv(N, 128)) block(128)
#include "block.cuh"

__global__ void sum(const float* x, float* total, int* arrived, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float part = reduce_block(i < n ? x[i] : 0, Add{});
  if (threadIdx.x == 0) {
    atomicAdd(total, part);
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) __nanosleep(1000);
  }
  __syncthreads();
}
