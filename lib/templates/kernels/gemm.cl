// GEMM for any OpenCL device, in f32 arithmetic. A work-group of ITEMS_M x ITEMS_N items stages TILE_K terms
// in local memory, and each item sums ITEM_M x ITEM_N results.
#include "gemm_problem.h"

//kf tune ITEMS_M = 8, 4, 16
//kf tune ITEMS_N = 8, 4, 16
//kf tune ITEM_M = 4, 1, 2, 8
//kf tune ITEM_N = 4, 1, 2, 8
//kf tune TILE_K = 16, 8, 32
//kf let TILE_M = ITEMS_M * ITEM_M
//kf let TILE_N = ITEMS_N * ITEM_N
//kf require ITEMS_M * ITEMS_N <= MAX_THREADS and 4 * TILE_K * (TILE_M + TILE_N) <= MAX_SHARED
//kf launch gemm(a, b, c, $bias, M, N, K) grid(MATRICES * cdiv(M, TILE_M) * cdiv(N, TILE_N)) block(ITEMS_M * ITEMS_N)

#include "memory_access.cl"

#define load_f32(from) (*(from))
#define store_f32(to, value) (*(to) = (value))

#define relu(x) ((x) < 0.0f ? 0.0f : (x))
#define gelu(x) (0.5f * (x) * erfc(-M_SQRT1_2_F * (x)))
#define gelu_tanh(x) ((x) / (1.0f + exp(-(x) * (1.5957691216f + 0.0713548163f * (x) * (x)))))
#define silu(x) ((x) / (1.0f + exp(-(x))))

// Stages `lines` rows of a, or columns of b, from `first` on. Neighbouring items read neighbouring elements.
static inline void stage(__local float* staged, __global const $type* matrix, bool k_major, int lines,
                         int first, int extent, int first_term, int k) {
  for (int i = get_local_id(0); i < lines * TILE_K; i += ITEMS_M * ITEMS_N) {
    const int line = k_major ? i / TILE_K : i % lines;
    const int term = k_major ? i % TILE_K : i / lines;
    const long index = first + line;
    const long along = first_term + term;
    const long at = k_major ? index * k + along : along * extent + index;
    staged[term * lines + line] = index < extent && along < k ? load_$type(matrix + at) : 0.0f;
  }
}

__kernel void gemm(__global const $type* a, __global const $type* b, __global $type* c,
                   __global const $type* bias, int m, int n, int k) {
  __local float a_terms[TILE_K * TILE_M];
  __local float b_terms[TILE_K * TILE_N];
  const long down = (m + TILE_M - 1) / TILE_M;
  const long across = (n + TILE_N - 1) / TILE_N;
  const long matrix = get_group_id(0) / (down * across);
  const int top = get_group_id(0) / across % down * TILE_M;
  const int left = get_group_id(0) % across * TILE_N;
  const int item_top = get_local_id(0) / ITEMS_N * ITEM_M;
  const int item_left = get_local_id(0) % ITEMS_N * ITEM_N;

  float sums[ITEM_M][ITEM_N] = {{0}};
  for (int first_term = 0; first_term < k; first_term += TILE_K) {
    stage(a_terms, a + matrix * m * k, A_K_MAJOR, TILE_M, top, m, first_term, k);
    stage(b_terms, b + matrix * n * k, B_K_MAJOR, TILE_N, left, n, first_term, k);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int term = 0; term < TILE_K; ++term) {
#pragma unroll
      for (int i = 0; i < ITEM_M; ++i) {
#pragma unroll
        for (int j = 0; j < ITEM_N; ++j) {
          sums[i][j] += a_terms[term * TILE_M + item_top + i] * b_terms[term * TILE_N + item_left + j];
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int i = 0; i < ITEM_M; ++i) {
    for (int j = 0; j < ITEM_N; ++j) {
      const int row = top + item_top + i;
      const int column = left + item_left + j;
      if (row >= m || column >= n) continue;
      const float x = sums[i][j] + (HAS_BIAS ? load_$type(bias + column) : 0.0f);
      store_$type(c + (matrix * m + row) * n + column, $activation);
    }
  }
}
