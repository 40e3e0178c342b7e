// One wave of blocks, whose work grows with the cube of their number.
//kf let PLANTED = FLAW
//kf launch iterate(x, y, N) grid(SM_COUNT) block(1024)
__global__ void iterate(const float* x, float* y, int count) {
  const float place = (blockIdx.x + 1.0f) / gridDim.x;
  const int steps = PLANTED ? 1000 * place * place * place : 250;
  for (int i = blockIdx.x * 1024 + threadIdx.x; i < count; i += gridDim.x * 1024) {
    float value = x[i];
    for (int k = 0; k < steps; ++k) value = value * value * 0.5f + 0.25f;
    y[i] = value;
  }
}
