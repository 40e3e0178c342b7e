// Row offsets like a graph's: the lengths follow a Pareto law with exponent 2, and sum to NONZEROS.
//kf launch draw_offsets(offsets, ROWS, NONZEROS, SEED) grid(1) block(1024)

__device__ long long draw_weight(unsigned row, unsigned seed) {
  unsigned bits = row * 0x9e3779b9u + seed;
  bits = (bits ^ bits >> 16) * 0x85ebca6bu;
  bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
  const float uniform = ((bits ^ bits >> 16) % (1 << 20) + 1) / float(1 << 20);
  return 256 * rsqrtf(uniform) - 255;
}

__global__ void draw_offsets(int* offsets, int rows, int nonzeros, int seed) {
  __shared__ long long of_thread[1024];
  const int share = (rows + 1023) / 1024;
  const int first = min(rows, int(threadIdx.x) * share), end = min(rows, first + share);
  long long own = 0;
  for (int row = first; row < end; ++row) own += draw_weight(row, seed);
  of_thread[threadIdx.x] = own;
  __syncthreads();

  long long before = 0, total = 0;
  for (int thread = 0; thread < 1024; ++thread) {
    if (thread == threadIdx.x) before = total;
    total += of_thread[thread];
  }
  if (threadIdx.x == 0) offsets[0] = 0;
  for (int row = first; row < end; ++row) {
    before += draw_weight(row, seed);
    offsets[row + 1] = before * nonzeros / total;
  }
}
