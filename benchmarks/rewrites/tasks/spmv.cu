// y = A x for a sparse matrix in CSR form, with LANES threads to a row.
//kf tune BLOCK = 256, 64, 128, 512
//kf tune LANES = 32, 1, 2, 4, 8, 16
//kf launch spmv(offsets, columns, values, x, y, ROWS) grid(cdiv(ROWS * LANES, BLOCK)) block(BLOCK)

__global__ void spmv(const int* __restrict__ offsets, const int* __restrict__ columns,
                     const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y,
                     int rows) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = thread / LANES, lane = thread % LANES;
  float sum = 0;
  if (row < rows) {
    const int end = offsets[row + 1];
    for (int i = offsets[row] + lane; i < end; i += LANES) sum += values[i] * x[columns[i]];
  }
  for (int distance = LANES / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (row < rows && lane == 0) y[row] = sum;
}
