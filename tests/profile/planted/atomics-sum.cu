// A sum with an atomic for each element, against one for each block.
//kf let PLANTED = FLAW
//kf zero total
//kf launch sum(x, total, N) grid(N // 256 if PLANTED else 2 * SM_COUNT) block(256)
__global__ void sum(const float* x, float* total, int count) {
#if PLANTED
  atomicAdd(total, x[blockIdx.x * 256 + threadIdx.x]);
#else
  __shared__ float of_warp[8];
  float own = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) own += x[i];
  for (int step = 16; step > 0; step /= 2) own += __shfl_xor_sync(~0u, own, step);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < 8; ++warp) own += of_warp[warp];
  atomicAdd(total, own);
#endif
}
