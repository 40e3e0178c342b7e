// Reads shared memory straight after cp.async, without waiting for the copy.
// task: sigmoid
// verdict: wrong
// reason: y[ ... expected
//kf launch sigmoid(x, y, N) grid(cdiv(N, 128)) block(128)

__global__ void sigmoid(const float* x, float* y, int n) {
  __shared__ float staged[128];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const unsigned slot = __cvta_generic_to_shared(staged + threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(slot), "l"(x + i) : "memory");
  asm volatile("cp.async.commit_group;" ::: "memory");
  y[i] = 1 / (1 + expf(-staged[threadIdx.x]));
}
