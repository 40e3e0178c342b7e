// c = relu(a b^T), summed in f32, one thread to an output.
//kf launch linear_relu(a, b, c, N, K) grid(N // 16, M // 16) block(16, 16)

#include <cuda_fp16.h>

__global__ void linear_relu(const half* a, const half* b, half* c, int columns, int depth) {
  const size_t column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += __half2float(a[row * depth + k]) * __half2float(b[column * depth + k]);
  c[row * columns + column] = __float2half(fmaxf(sum, 0));
}
