// An elementwise kernel with x and y swapped.
//kf let PLANTED = FLAW
//kf launch scale(x, y, N) grid(N // 32, N // 8) block(32, 8)
__global__ void scale(const float* x, float* y, int n) {
  const int across = blockIdx.x * 32 + threadIdx.x, down = blockIdx.y * 8 + threadIdx.y;
#if PLANTED
  y[across * n + down] = 3 * x[across * n + down];
#else
  y[down * n + across] = 3 * x[down * n + across];
#endif
}
