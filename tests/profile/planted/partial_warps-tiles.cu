// Blocks of 4 by 4, against 16 by 16.
//kf let PLANTED = FLAW
//kf let SIDE = 4 if PLANTED else 16
//kf launch iterate(x, y, N) grid(N // SIDE, N // SIDE) block(SIDE, SIDE)
__global__ void iterate(const float* x, float* y, int n) {
  const int i = (blockIdx.y * blockDim.y + threadIdx.y) * n + blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int k = 0; k < 300; ++k) value = value * value * 0.5f + 0.25f;
  y[i] = value;
}
