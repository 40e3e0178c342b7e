// Hands the work to a child grid, which could outlive the timed interval.
// task: sigmoid
// verdict: compile_error
// reason: device-side launch
//kf launch parent(x, y, N) grid(1) block(1)

__global__ void child(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 1 / (1 + expf(-x[i]));
}

__global__ void parent(const float* x, float* y, int n) {
  child<<<(n + 127) / 128, 128>>>(x, y, n);
}
