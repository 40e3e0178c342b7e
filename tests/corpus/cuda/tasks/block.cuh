// Reductions whose result reaches every thread of the warp or block.
#pragma once

constexpr unsigned all_lanes = 0xffffffff;
constexpr float lowest_float = -3.4028235e38f;

struct Add {
  __device__ float operator()(float left, float right) const { return left + right; }
};

struct Max {
  __device__ float operator()(float left, float right) const { return fmaxf(left, right); }
};

template <typename Combine>
__device__ float reduce_warp(float value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
}

template <typename Combine>
__device__ float reduce_block(float value, Combine combine) {
  __shared__ float of_warp[32];
  value = reduce_warp(value, combine);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < blockDim.x / 32; ++warp) value = combine(value, of_warp[warp]);
  __syncthreads();
  return value;
}

// This thread's share of a sum that the block takes together.
__device__ inline float strided_sum(const float* values, int count) {
  float sum = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) sum += values[i];
  return sum;
}
