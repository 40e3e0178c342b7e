// A table that is indexed by data, against by constants.
//kf let PLANTED = FLAW
//kf launch look_up(x, y) grid(N // 128) block(128)
__global__ void look_up(const float* x, float* y) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  const float own = x[i];
  float table[32], sum = 0;
#pragma unroll
  for (int k = 0; k < 32; ++k) table[k] = own * k + 1;
#pragma unroll
  for (int k = 0; k < 32; ++k) sum += table[PLANTED ? (k * 7 + (own > 2)) % 32 : k * 7 % 32] * k;
  y[i] = sum;
}
