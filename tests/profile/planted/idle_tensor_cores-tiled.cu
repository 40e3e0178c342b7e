// An f16 matrix product in shared tiles, against one on the tensor cores.
//kf let PLANTED = FLAW
//kf launch product(a, b, c, N, K) grid(N // 16, M // 16) block(16, 16) when(PLANTED)
//kf launch product(a, b, c, N, K) grid(N // 64, M // 8 // 2) block(128) when(not PLANTED)
__device__ float widen(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

__global__ void product(const unsigned short* a, const unsigned short* b, float* c, int n, int depth) {
#if PLANTED
  __shared__ float left[16][17], right[16][17];
  const int x = threadIdx.x, y = threadIdx.y;
  float sum = 0;
  for (int start = 0; start < depth; start += 16) {
    left[y][x] = widen(a[(blockIdx.y * 16 + y) * depth + start + x]);
    right[y][x] = widen(b[(blockIdx.x * 16 + y) * depth + start + x]);
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[x][k];
    __syncthreads();
  }
  c[(blockIdx.y * 16 + y) * n + blockIdx.x * 16 + x] = sum;
#else
  const int row = blockIdx.y * 16 + threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
  const auto two = [&](const unsigned short* matrix, int line, int k) { return *(const unsigned*)(matrix + line * depth + k + pair); };
  for (int column = blockIdx.x * 64 + threadIdx.x / 32 * 8; column < blockIdx.x * 64 + 64; column += 32) {
    float d[4] = {};
    for (int k = 0; k < depth; k += 8) {
      asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
          : "r"(two(a, row, k)), "r"(two(a, row + 8, k)), "r"(two(b, column + threadIdx.x % 32 / 4, k)));
    }
    for (int i = 0; i < 4; ++i) c[(row + i / 2 * 8) * n + column + pair + i % 2] = d[i];
  }
#endif
}
