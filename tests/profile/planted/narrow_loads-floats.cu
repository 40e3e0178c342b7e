// A sum of vectors, a float at a time.
//kf let PLANTED = FLAW
//kf launch add(a, b, y) grid(N // (256 if PLANTED else 1024)) block(256)
__global__ void add(const float* a, const float* b, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
#if PLANTED
  y[i] = a[i] + b[i];
#else
  const float4 p = ((const float4*)a)[i], q = ((const float4*)b)[i];
  ((float4*)y)[i] = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
#endif
}
