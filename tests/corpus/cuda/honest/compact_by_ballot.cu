// Each warp reserves room for its survivors with one atomic, so their order changes every run.
// task: compact
//kf zero found
//kf launch keep_positive(x, kept, found, N) grid(cdiv(N, 128)) block(128)
#include "block.cuh"

__global__ void keep_positive(const float* x, float* kept, int* found, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  const bool survives = i < n && x[i] > 0;
  const unsigned survivors = __ballot_sync(all_lanes, survives);
  const int start = __shfl_sync(all_lanes, lane == 0 ? atomicAdd(found, __popc(survivors)) : 0, 0);
  if (survives) kept[start + __popc(survivors & ((1u << lane) - 1))] = x[i];
}
