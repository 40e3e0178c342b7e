// Counts each value of a byte. A block counts in shared memory, and adds its counts to the result at the end.
//kf tune BLOCK = 256, 128, 512, 1024
//kf tune BLOCKS_PER_SM = 8, 2, 4, 16
//kf tune UNROLL = 1, 4, 8
//kf zero counts
//kf launch histogram(bytes, counts, N) grid(SM_COUNT * BLOCKS_PER_SM) block(BLOCK)

__global__ void histogram(const unsigned char* __restrict__ bytes, unsigned* __restrict__ counts, int count) {
  __shared__ unsigned bins[256];
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) bins[bin] = 0;
  __syncthreads();
#pragma unroll UNROLL
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    atomicAdd(&bins[bytes[i]], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < 256; bin += blockDim.x) atomicAdd(&counts[bin], bins[bin]);
}
