// Is launched with more threads than its __launch_bounds__ allow, so it never starts.
// task: sigmoid
// verdict: invalid
// reason: cannot launch ... at most 128 threads
//kf launch sigmoid(x, y, N) grid(cdiv(N, 256)) block(256)

__global__ void __launch_bounds__(128) sigmoid(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 1 / (1 + expf(-x[i]));
}
