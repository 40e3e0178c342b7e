//kf launch row_max(x, largest, N) grid(M) block(1)

__global__ void row_max(const float* x, float* largest, int n) {
  x += blockIdx.x * n;
  float best = x[0];
  for (int i = 1; i < n; ++i) best = fmaxf(best, x[i]);
  largest[blockIdx.x] = best;
}
