//kf tune BLOCK = 8, 64, 256
//kf launch scale(x, y, a, N) grid(cdiv(N, BLOCK)) block(BLOCK)
__global__ void scale(const float* x, float* y, float a, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] = a * x[i];
}
