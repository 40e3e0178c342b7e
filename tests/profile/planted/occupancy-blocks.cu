// Scalar loads in blocks that hold 48 KB for 64 threads.
//kf let PLANTED = FLAW
//kf launch smooth(x, y) grid(N // 64) block(64)
__global__ void smooth(const float* x, float* y) {
  __shared__ float window[PLANTED ? 12000 : 64];
  const int i = blockIdx.x * 64 + threadIdx.x;
  window[threadIdx.x] = x[i];
  __syncthreads();
  y[i] = window[threadIdx.x] + window[(threadIdx.x + 1) % 64];
}
