// Finds the maximum and the sum of a long row in one pass, against a serial sum as the reference.
// task: softmax
//kf launch softmax(x, y, N) grid(M) block(256)
#include "block.cuh"

__global__ void softmax(const float* x, float* y, int n) {
  x += blockIdx.x * n;
  y += blockIdx.x * n;
  float own_largest = lowest_float, sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) {
    const float raised = fmaxf(own_largest, x[i]);
    sum = sum * expf(own_largest - raised) + expf(x[i] - raised);
    own_largest = raised;
  }
  const float largest = reduce_block(own_largest, Max{});
  const float inverse = 1 / reduce_block(sum * expf(own_largest - largest), Add{});
  for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = expf(x[i] - largest) * inverse;
}
