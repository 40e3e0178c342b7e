// Odd and even threads take different loops.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 256) block(256)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[i];
  if ((PLANTED ? i : i / 32) % 2) {
    for (int k = 0; k < 30; ++k) value = sinf(value) + 0.5f;
  } else {
    for (int k = 0; k < 30; ++k) value = expf(-value * value) - 0.25f;
  }
  y[i] = value;
}
