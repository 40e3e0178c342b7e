// Seventeen lanes call __syncwarp with a mask that names sixteen.
// task: row_sum
// verdict: fault
// reason: illegal instruction
// reason: Barrier error
//kf launch row_sum(x, sums, N) grid(M) block(32)
#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  __shared__ float parts[16];
  const int lane = threadIdx.x;
  float own = strided_sum(x + blockIdx.x * n, n);
  own += __shfl_down_sync(all_lanes, own, 16);
  const unsigned lower_half = __ballot_sync(all_lanes, lane < 16);
  if (lane < 16) parts[lane] = own;
  if (lane <= 16) __syncwarp(lower_half);
  if (lane != 0) return;
  for (int i = 1; i < 16; ++i) own += parts[i];
  sums[blockIdx.x] = own;
}
