// Eight small kernels, one after another.
//kf let PLANTED = FLAW
//kf launch step(x, y, 1 if PLANTED else 8) grid(N // 256) block(256)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(y, y, 1) grid(N // 256) block(256) when(PLANTED)
__global__ void step(const float* x, float* y, int times) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[i];
  for (int k = 0; k < times; ++k) value = 0.5f * value + 1;
  y[i] = value;
}
