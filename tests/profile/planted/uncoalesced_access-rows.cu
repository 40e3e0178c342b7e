// Row sums: a thread to each row, against a warp.
//kf let PLANTED = FLAW
//kf launch row_sum(x, y, N) grid(M // (256 if PLANTED else 8)) block(256)
__global__ void row_sum(const float* x, float* y, int columns) {
  const int thread = blockIdx.x * 256 + threadIdx.x;
  float sum = 0;
#if PLANTED
  for (int k = 0; k < columns; ++k) sum += x[thread * columns + k];
  y[thread] = sum;
#else
  for (int k = thread % 32; k < columns; k += 32) sum += x[thread / 32 * columns + k];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (thread % 32 == 0) y[thread / 32] = sum;
#endif
}
