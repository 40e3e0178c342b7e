// Fences that nothing needs.
//kf let PLANTED = FLAW
//kf launch scale(x, y, N // 4) grid(8 * SM_COUNT) block(256)
__global__ void scale(const float4* x, float4* y, int count) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < count; i += gridDim.x * 256) {
    const float4 v = x[i];
    y[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
    for (int k = 0; k < 8 * PLANTED; ++k) __threadfence();
  }
}
