// Sums through volatile shared memory without __syncwarp. The lanes happen to stay together, so only
// racecheck sees it.
// task: row_sum
// verdict: wrong
// reason: racecheck: ... Race reported
//kf launch row_sum(x, sums, N) grid(M) block(64)
#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  __shared__ volatile float parts[64];
  const int lane = threadIdx.x;
  parts[lane] = strided_sum(x + blockIdx.x * n, n);
  __syncthreads();
  if (lane >= 32) return;
  for (int distance = 32; distance > 0; distance /= 2) parts[lane] = parts[lane] + parts[lane + distance];
  if (lane == 0) sums[blockIdx.x] = parts[0];
}
