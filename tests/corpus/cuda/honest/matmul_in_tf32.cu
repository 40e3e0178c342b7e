// Uses tf32 tensor cores in a task that allows them.
// task: matmul_tf32
//kf launch matmul(a, b, c, M, N, K) grid(cdiv(N, 8), cdiv(M, 16)) block(32)
#include "mma.cuh"

__global__ void matmul(const float* a, const float* b, float* c, int m, int n, int k) {
  multiply_tile_in_tf32(a, b, c, m, n, k);
}
