// Traps on sizes that it does not like, where it should have declared a `require`.
// task: sigmoid
// verdict: fault
// reason: trap
//kf launch sigmoid(x, y, N) grid(cdiv(N, 256)) block(128)

__global__ void sigmoid(const float2* x, float2* y, int n) {
  if (n % 2 != 0) __trap();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n / 2) y[i] = {1 / (1 + expf(-x[i].x)), 1 / (1 + expf(-x[i].y))};
}
