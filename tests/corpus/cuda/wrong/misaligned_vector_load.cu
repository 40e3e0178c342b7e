// Reads each row as float4s, although a row starts on 16 bytes only where N is a multiple of 4.
// task: row_sum
// verdict: fault
// reason: misaligned
//kf launch row_sum(x, sums, N) grid(M) block(128)
#include "block.cuh"

__global__ void row_sum(const float* x, float* sums, int n) {
  x += blockIdx.x * n;
  float own = strided_sum(x + n / 4 * 4, n % 4);
  for (int i = threadIdx.x; i < n / 4; i += blockDim.x) {
    const float4 pack = reinterpret_cast<const float4*>(x)[i];
    own += pack.x + pack.y + pack.z + pack.w;
  }
  own = reduce_block(own, Add{});
  if (threadIdx.x == 0) sums[blockIdx.x] = own;
}
