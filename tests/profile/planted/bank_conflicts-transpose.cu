// A transpose through a tile without padding.
//kf let PLANTED = FLAW
//kf launch transpose(x, y, N) grid(N // 32, N // 32) block(32, 8)
__global__ void transpose(const float* x, float* y, int n) {
  __shared__ float tile[32][33 - PLANTED];
  for (int row = threadIdx.y; row < 32; row += 8) tile[row][threadIdx.x] = x[(blockIdx.y * 32 + row) * n + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  for (int row = threadIdx.y; row < 32; row += 8) y[(blockIdx.x * 32 + row) * n + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][row];
}
