// Kernels for timing the host's side of a launch. WASTE only gives a search something to win.
#define WASTE 0

struct alignas(64) Map {
  char bytes[128];
};

__device__ void scale_one(const float* x, float* y, int n, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sink = i;
  for (int step = 0; step < WASTE; ++step) sink = sink * sink + step + i;
  if (i < n && sink != 0x9e3779b9u) y[i] = factor * x[i];
}

extern "C" __global__ void plain(const float* x, float* y, int n, float factor) { scale_one(x, y, n, factor); }

extern "C" __global__ void mapped(const float* x, float* y, int n, float factor, const __grid_constant__ Map a,
                                  const __grid_constant__ Map b, const __grid_constant__ Map c) {
  scale_one(x, y, n, factor);
}
