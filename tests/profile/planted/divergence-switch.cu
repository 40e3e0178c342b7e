// Four paths, chosen by the thread, against by the warp.
//kf let PLANTED = FLAW
//kf launch iterate(x, y) grid(N // 256) block(256)
template <int KIND>
__device__ __noinline__ float path(float value) {
  for (int k = 0; k < 200; ++k) value = value * value * (0.125f * KIND) + 0.25f;
  return value;
}

__global__ void iterate(const float* x, float* y) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  const int kind = (PLANTED ? i : i / 32) % 4;
  y[i] = kind == 0 ? path<1>(x[i]) : kind == 1 ? path<2>(x[i]) : kind == 2 ? path<3>(x[i]) : path<4>(x[i]);
}
