// One block in 512 has a hundred times the work of the others.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 256) block(256)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const int steps = !PLANTED ? 240 : blockIdx.x % 512 == 511 ? 20000 : 200;
  float value = x[i];
  for (int k = 0; k < steps; ++k) value = value * value * 0.5f + 0.25f;
  y[i] = value;
}
