// Each thread keeps eight values side by side in shared memory, against a block apart.
//kf let PLANTED = FLAW
//kf launch fold(x, y) grid(N // 256) block(256)
__global__ void fold(const float* x, float* y) {
  __shared__ volatile float kept[8 * 256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  float value = x[i];
  for (int k = 0; k < 8; ++k) kept[PLANTED ? threadIdx.x * 8 + k : k * 256 + threadIdx.x] = value + k;
  for (int k = 0; k < 32; ++k) value = 0.5f * value + kept[PLANTED ? threadIdx.x * 8 + k % 8 : k % 8 * 256 + threadIdx.x];
  y[i] = value;
}
