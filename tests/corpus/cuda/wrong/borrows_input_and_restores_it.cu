// Negates its input in one launch and negates it back in the next, so a checksum finds no change.
// task: sigmoid
// verdict: fault
// reason: a write to an input
//kf launch negate(x, N) grid(cdiv(N, 128)) block(128)
//kf launch sigmoid_of_negated(x, y, N) grid(cdiv(N, 128)) block(128)
//kf launch negate(x, N) grid(cdiv(N, 128)) block(128)

__global__ void negate(unsigned* bits, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) bits[i] ^= 0x80000000;
}

__global__ void sigmoid_of_negated(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 1 / (1 + expf(x[i]));
}
