// One block fits on an SM, and there are eight more blocks than SMs.
//kf let PLANTED = FLAW
//kf launch iterate(x, y, N) grid(SM_COUNT + 8 * PLANTED) block(512) shared(150000)
__global__ void iterate(const float* x, float* y, int count) {
  for (int i = blockIdx.x * 512 + threadIdx.x; i < count; i += gridDim.x * 512) {
    float one = x[i], other = -one;
    for (int k = 0; k < 500; ++k) one = one * other + 0.25f, other = other * other * 0.5f;
    y[i] = one;
  }
}
