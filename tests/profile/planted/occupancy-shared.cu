// Each block asks for shared memory that it does not use.
//kf let PLANTED = FLAW
//kf launch scale(x, y) grid(N // 512) block(128) shared(PLANTED * 100000)
__global__ void scale(const float4* x, float4* y) {
  const int i = blockIdx.x * 128 + threadIdx.x;
  const float4 v = x[i];
  y[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
}
