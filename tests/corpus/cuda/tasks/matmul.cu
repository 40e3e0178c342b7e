//kf launch matmul(a, b, c, N, K) grid(cdiv(N, 32), M) block(32)

__global__ void matmul(const float* a, const float* b, float* c, int n, int k) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  if (column >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}
