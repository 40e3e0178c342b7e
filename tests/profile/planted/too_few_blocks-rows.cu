// A block to each of 32 long rows, against 64 to each.
//kf let PLANTED = FLAW
//kf launch iterate(x, y, N) grid(M, 1 if PLANTED else 64) block(1024 if PLANTED else 256)
__global__ void iterate(const float* x, float* y, int columns) {
  for (int k = blockIdx.y * blockDim.x + threadIdx.x; k < columns; k += gridDim.y * blockDim.x) {
    const float value = x[blockIdx.x * columns + k];
    y[blockIdx.x * columns + k] = value / (1 + expf(-value));
  }
}
