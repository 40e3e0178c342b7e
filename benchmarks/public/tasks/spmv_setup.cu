// Rows of 1 to 15 entries, 8 on average, each within 4,096 columns of the diagonal.
//kf launch make_rows(starts, columns, N, SEED) grid(cdiv(N + 1, 256)) block(256)

__device__ int row_start(int row, int rows, unsigned seed) {
  const unsigned jitter = (row + seed) * 2654435761u >> 29;
  return 8 * row + (row == 0 || row == rows ? 0 : jitter);
}

__global__ void make_rows(int* starts, int* columns, int rows, unsigned seed) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row > rows) return;
  const int start = starts[row] = row_start(row, rows, seed);
  if (row == rows) return;
  for (int entry = start; entry < row_start(row + 1, rows, seed); ++entry)
    columns[entry] = (row + columns[entry]) % rows;
}
