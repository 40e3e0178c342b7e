// Uses the identity with the exact tanhf, which the precision policy must not take for an approximation.
// task: sigmoid
//kf launch sigmoid(x, y, N) grid(cdiv(N, 128)) block(128)

__global__ void sigmoid(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  // The identity cancels for negative values; expf(x) is exact enough there, unlike __expf(x).
  y[i] = x[i] >= 0 ? (1 + tanhf(x[i] / 2)) / 2 : expf(x[i]) / (1 + expf(x[i]));
}
