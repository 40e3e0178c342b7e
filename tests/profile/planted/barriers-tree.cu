// Row sums by a tree with a barrier at each level, against a warp's shuffles.
//kf let PLANTED = FLAW
//kf launch row_sum(x, y) grid(M if PLANTED else M // 8) block(1024 if PLANTED else 256)
__global__ void row_sum(const float* x, float* y) {
#if PLANTED
  __shared__ float sums[1024];
  sums[threadIdx.x] = x[blockIdx.x * 1024 + threadIdx.x];
  for (int half = 512; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = sums[0];
#else
  const int row = blockIdx.x * 8 + threadIdx.x / 32;
  float sum = 0;
  for (int k = threadIdx.x % 32; k < 1024; k += 32) sum += x[row * 1024 + k];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) y[row] = sum;
#endif
}
