// Four blocks more than fit at once.
//kf let PLANTED = FLAW
//kf launch iterate(x, y, N) grid(2 * SM_COUNT + 4 * PLANTED) block(1024)
__global__ void __launch_bounds__(1024, 2) iterate(const float* x, float* y, int count) {
  for (int i = blockIdx.x * 1024 + threadIdx.x; i < count; i += gridDim.x * 1024) {
    float value = x[i];
    for (int k = 0; k < 400; ++k) value = value * value * 0.5f + 0.25f;
    y[i] = value;
  }
}
