//kf launch matmul(a, b, c, M, N, K) grid(cdiv(M * N, 64)) block(64)

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= m * n) return;
  double sum = 0;
  for (int i = 0; i < k; ++i) sum += double{a[at / n * k + i]} * b[i * n + at % n];
  c[at] = sum;
}
