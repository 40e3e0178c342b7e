// Three elementwise steps through a scratch buffer, against one launch.
//kf let PLANTED = FLAW
//kf scratch between f32[N]
//kf launch step(x, between, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(between, between, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(between, y, 1) grid(N // 256) block(256) when(PLANTED)
//kf launch step(x, y, 3) grid(N // 256) block(256) when(not PLANTED)
__global__ void step(const float* x, float* y, int times) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[i];
  for (int k = 0; k < times; ++k) value = 0.5f * value + 1;
  y[i] = value;
}
