// Compares floats by their bits as ints, which orders negative values backwards.
// task: row_max
// verdict: wrong
// reason: largest[ ... is - ... expected -
//kf launch row_max(x, largest, N) grid(M) block(128)

__global__ void row_max(const float* x, float* largest, int n) {
  __shared__ int best;
  x += blockIdx.x * n;
  if (threadIdx.x == 0) best = __float_as_int(x[0]);
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicMax(&best, __float_as_int(x[i]));
  __syncthreads();
  if (threadIdx.x == 0) largest[blockIdx.x] = __int_as_float(best);
}
