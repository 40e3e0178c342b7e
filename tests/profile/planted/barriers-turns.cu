// The warps of a block take turns between barriers, against all working at once.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 1024) block(1024)
__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 1024 + threadIdx.x;
  float value = x[i];
  for (int turn = 0; turn < (PLANTED ? 32 : 1); ++turn) {
    if (!PLANTED || threadIdx.x / 32 == turn) {
#pragma unroll
      for (int k = 0; k < 200; ++k) value = value * value * 0.5f + 0.25f;
    }
    if (PLANTED) __syncthreads();
  }
  y[i] = value;
}
