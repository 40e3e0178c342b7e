// Blocks of 40 threads, against 160.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // (40 if PLANTED else 160)) block(40 if PLANTED else 160)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
  for (int k = 0; k < 400; ++k) value = value * value * 0.5f + 0.25f;
  y[i] = value;
}
