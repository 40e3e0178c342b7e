// GELU with double constants, which makes tanh a double too.
//kf let PLANTED = FLAW
//kf launch gelu(x, y) grid(N // 256) block(256)
__global__ void gelu(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const float v = x[i];
#if PLANTED
  y[i] = 0.5 * v * (1.0 + tanh(0.7978845608 * (v + 0.044715 * v * v * v)));
#else
  y[i] = 0.5f * v * (1.0f + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
#endif
}
