// A symmetric tridiagonal matrix with a dominant diagonal, stored with three entries in each row.
//kf launch make_tridiagonal(starts, columns, values, N, SEED) grid(cdiv(N, 256)) block(256)

__device__ float coupling(int row, unsigned seed) {
  return ((row + seed) * 2654435761u >> 8) / 16777216.0f;
}

__global__ void make_tridiagonal(int* starts, int* columns, float* values, int rows, unsigned seed) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  if (row == 0) starts[0] = 0;
  starts[row + 1] = 3 * row + 3;
  for (int side = 0; side < 3; ++side) {
    const int column = row + side - 1;
    const bool is_inside = column >= 0 && column < rows;
    columns[3 * row + side] = is_inside ? column : row;
    values[3 * row + side] = is_inside ? coupling(row + column, seed) + (side == 1 ? 10 : 0) : 0;
  }
}
