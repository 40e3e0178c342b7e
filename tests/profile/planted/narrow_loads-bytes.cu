// A byte a thread, against sixteen.
//kf let PLANTED = FLAW
//kf launch invert(x, y) grid(N // (256 if PLANTED else 4096)) block(256)
#if PLANTED
__global__ void invert(const unsigned char* x, unsigned char* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  y[i] = ~x[i];
}
#else
__global__ void invert(const uint4* x, uint4* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const uint4 v = x[i];
  y[i] = make_uint4(~v.x, ~v.y, ~v.z, ~v.w);
}
#endif
