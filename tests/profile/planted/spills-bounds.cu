// 64 running values under a cap of 32 registers.
//kf let PLANTED = FLAW
//kf launch mix(x, y) grid(N // 256) block(256)
__global__ void __launch_bounds__(256, PLANTED ? 8 : 1) mix(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  float state[64], sum = 0;
#pragma unroll
  for (int k = 0; k < 64; ++k) state[k] = x[i] * k;
#pragma unroll 1
  for (int round = 0; round < 16; ++round) {
#pragma unroll
    for (int k = 0; k < 64; ++k) state[k] = state[k] * 0.5f + state[(k + 17) % 64] * 0.25f;
  }
#pragma unroll
  for (int k = 0; k < 64; ++k) sum += state[k];
  y[i] = sum;
}
