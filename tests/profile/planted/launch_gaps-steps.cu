// Fifty steps in a launch each, against all in one.
//kf let PLANTED = FLAW
//kf launch advance(y, 1 if PLANTED else 50) grid(N // 256) block(256) repeat(50 if PLANTED else 1)
__global__ void advance(float* y, int steps) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = y[i];
  for (int step = 0; step < steps; ++step) value = value * value * 0.5f + 0.25f;
  y[i] = value;
}
