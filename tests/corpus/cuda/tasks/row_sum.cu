//kf launch row_sum(x, sums, M, N) grid(cdiv(M, 32)) block(32)

__global__ void row_sum(const float* x, float* sums, int m, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m) return;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += x[row * n + i];
  sums[row] = sum;
}
