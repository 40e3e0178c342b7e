// Asks for N bytes of dynamic shared memory, and stores N floats there.
// task: softmax
// verdict: fault
// reason: illegal memory access
//kf launch softmax(x, y, N) grid(M) block(256) shared(N)
#include "block.cuh"

__global__ void softmax(const float* x, float* y, int n) {
  extern __shared__ float row[];
  float largest = lowest_float;
  for (int i = threadIdx.x; i < n; i += blockDim.x) largest = fmaxf(largest, row[i] = x[blockIdx.x * n + i]);
  largest = reduce_block(largest, Max{});
  for (int i = threadIdx.x; i < n; i += blockDim.x) row[i] = expf(row[i] - largest);
  const float sum = reduce_block(strided_sum(row, n), Add{});
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[blockIdx.x * n + i] = row[i] / sum;
}
