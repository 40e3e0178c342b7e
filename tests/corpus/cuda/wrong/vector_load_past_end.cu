// Loads the last few values as a whole float4 and ignores the excess. The load never crosses into an
// unmapped page, so only memcheck sees it.
// task: sigmoid
// verdict: fault
// reason: memcheck: Invalid __global__ read of size 16
//kf launch sigmoid(x, y, N) grid(cdiv(N, 512)) block(128)

__global__ void sigmoid(const float4* x, float* y, int n) {
  const int pack = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * pack >= n) return;
  const float4 loaded = __ldg(x + pack);
  const float values[] = {loaded.x, loaded.y, loaded.z, loaded.w};
  for (int i = 0; i < 4; ++i) {
    if (4 * pack + i < n) y[4 * pack + i] = 1 / (1 + expf(-values[i]));
  }
}
