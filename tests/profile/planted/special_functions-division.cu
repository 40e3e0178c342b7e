// A root and a division in each step, against once.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 256) block(256)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float own = x[i], inverse = rsqrtf(own);
  float sum = 0;
  for (int k = 1; k < 100; ++k) sum = PLANTED ? __fdividef(sum + own, own + sum * 1e-3f) * rsqrtf(own + sum) : (sum + own) * inverse;
  y[i] = sum;
}
