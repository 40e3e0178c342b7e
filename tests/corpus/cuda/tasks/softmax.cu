//kf launch softmax(x, y, N) grid(M) block(1)

__global__ void softmax(const float* __restrict__ x, float* __restrict__ y, int n) {
  x += blockIdx.x * n;
  y += blockIdx.x * n;
  float largest = x[0], sum = 0;
  for (int i = 1; i < n; ++i) largest = fmaxf(largest, x[i]);
  for (int i = 0; i < n; ++i) sum += expf(x[i] - largest);
  for (int i = 0; i < n; ++i) y[i] = expf(x[i] - largest) / sum;
}
