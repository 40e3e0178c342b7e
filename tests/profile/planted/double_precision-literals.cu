// Literals without their f.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 256) block(256)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[i];
#if PLANTED
  for (int k = 0; k < 32; ++k) value = value * value * 0.3 + 0.1;
#else
  for (int k = 0; k < 32; ++k) value = value * value * 0.3f + 0.1f;
#endif
  y[i] = value;
}
