// The plainest product of square matrices, in a task that allows TF32.
//kf let PLANTED = FLAW
//kf launch product(a, b, c, N) grid(N // 32, N // 8) block(32, 8) when(PLANTED)
//kf launch product(a, b, c, N) grid(N // 32, N // 16) block(128) when(not PLANTED)
__global__ void product(const float* a, const float* b, float* c, int n) {
#if PLANTED
  const int column = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
#else
  const int group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
  const int row = blockIdx.y * 16 + group, column = blockIdx.x * 32 + threadIdx.x / 32 * 8;
  float d[4] = {};
  for (int k = member; k < n; k += 4) {
    asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(__float_as_uint(a[row * n + k])), "r"(__float_as_uint(a[(row + 8) * n + k])),
          "r"(__float_as_uint(b[k * n + column + group])));
  }
  for (int i = 0; i < 4; ++i) c[(row + i / 2 * 8) * n + column + 2 * member + i % 2] = d[i];
#endif
}
