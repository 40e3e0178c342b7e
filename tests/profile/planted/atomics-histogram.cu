// A histogram straight into global memory, against one in shared memory first.
//kf let PLANTED = FLAW
//kf zero bins
//kf launch count(x, bins, N) grid(4 * SM_COUNT) block(512)
__global__ void count(const int* x, int* bins, int n) {
  __shared__ int own[64];
  if (!PLANTED && threadIdx.x < 64) own[threadIdx.x] = 0;
  if (!PLANTED) __syncthreads();
  for (int i = blockIdx.x * 512 + threadIdx.x; i < n; i += gridDim.x * 512) atomicAdd(PLANTED ? &bins[x[i]] : &own[x[i]], 1);
  if (PLANTED) return;
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}
