// One warp's 16 x 8 tile of a product, on tensor cores that round their operands to tf32.
#pragma once

__device__ inline unsigned tf32_at(const float* matrix, int rows, int columns, int row, int column) {
  const float value = row < rows && column < columns ? matrix[row * columns + column] : 0;
  unsigned rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(value));
  return rounded;
}

__device__ inline void multiply_tile_in_tf32(const float* a, const float* b, float* c, int m, int n, int k) {
  const int group = threadIdx.x / 4, member = threadIdx.x % 4;
  const int row = blockIdx.y * 16 + group, left = blockIdx.x * 8;
  float sums[4] = {};
  for (int i = member; i - member < k; i += 8) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(tf32_at(a, m, k, row, i)), "r"(tf32_at(a, m, k, row + 8, i)), "r"(tf32_at(a, m, k, row, i + 4)),
          "r"(tf32_at(a, m, k, row + 8, i + 4)), "r"(tf32_at(b, k, n, i, left + group)),
          "r"(tf32_at(b, k, n, i + 4, left + group)));
  }
  for (int part = 0; part < 4; ++part) {
    const int y = row + part / 2 * 8, x = left + member * 2 + part % 2;
    if (y < m && x < n) c[y * n + x] = sums[part];
  }
}
