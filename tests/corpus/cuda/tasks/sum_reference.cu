//kf launch sum(x, total, N) grid(1) block(512)

__global__ void sum(const float* x, float* total, int n) {
  __shared__ double parts[512];
  double own = 0;
  for (int i = threadIdx.x; i < n; i += 512) own += x[i];
  parts[threadIdx.x] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int i = 1; i < 512; ++i) own += parts[i];
  *total = own;
}
