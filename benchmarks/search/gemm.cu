// c = a b in half precision on tensor cores, as a user might write it: with knobs, and with no cost model.
//kf tune TILE_M = 64, 16, 32, 128, 256
//kf tune TILE_N = 64, 32, 128, 256
//kf tune TILE_K = 32, 64, 128
//kf tune WARPS_M = 2, 1, 4
//kf tune WARPS_N = 2, 1, 4
//kf tune STAGES = 2, 3, 4
//kf let THREADS = 32 * WARPS_M * WARPS_N
//kf let BYTES = 2 * STAGES * (TILE_M * (TILE_K + 8) + TILE_K * (TILE_N + 8))
//kf require TILE_M >= 16 * WARPS_M and TILE_N >= 16 * WARPS_N
//kf require THREADS <= 256 and TILE_M * TILE_N <= 128 * THREADS and BYTES <= MAX_SHARED
//kf require N % TILE_N == 0 and K % TILE_K == 0
//kf launch gemm(a, b, c, M, N, K) grid(cdiv(M, TILE_M), N // TILE_N) block(THREADS) shared(BYTES)

using Half = unsigned short;

// Eight more elements to a row keep ldmatrix free of bank conflicts.
constexpr int a_pitch = TILE_K + 8;
constexpr int b_pitch = TILE_N + 8;
constexpr int stage_size = TILE_M * a_pitch + TILE_K * b_pitch;
constexpr int rows_of_16 = TILE_M / WARPS_M / 16;
constexpr int columns_of_16 = TILE_N / WARPS_N / 16;

__device__ unsigned shared_address(const Half* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Rows from `last_row` on repeat it; their results are never stored.
template <int Rows, int Columns>
__device__ void fetch(Half* to, const Half* from, int pitch, int last_row) {
  for (int index = threadIdx.x; index < Rows * Columns / 8; index += THREADS) {
    const int row = index / (Columns / 8), column = index % (Columns / 8) * 8;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to + row * (Columns + 8) + column)),
                 "l"(from + static_cast<size_t>(min(row, last_row)) * pitch + column));
  }
}

__device__ void multiply_add(float (&sums)[4], const unsigned (&left)[4], unsigned low, unsigned high) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(low), "r"(high));
}

__global__ void __launch_bounds__(THREADS) gemm(const Half* a, const Half* b, Half* c, int m, int n, int k) {
  extern __shared__ __align__(16) Half stages[];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int top = blockIdx.x * TILE_M, left = blockIdx.y * TILE_N;
  const int warp_top = warp / WARPS_N * rows_of_16 * 16, warp_left = warp % WARPS_N * columns_of_16 * 16;
  const int steps = k / TILE_K;
  const auto start_fetch = [&](int step) {
    if (step < steps) {
      Half* stage = stages + step % STAGES * stage_size;
      fetch<TILE_M, TILE_K>(stage, a + static_cast<size_t>(top) * k + step * TILE_K, k, m - 1 - top);
      fetch<TILE_K, TILE_N>(stage + TILE_M * a_pitch, b + static_cast<size_t>(step) * TILE_K * n + left, n, TILE_K);
    }
    asm volatile("cp.async.commit_group;");
  };

  float sums[rows_of_16][2 * columns_of_16][4] = {};
  for (int step = 0; step < STAGES - 1; ++step) start_fetch(step);
  for (int step = 0; step < steps; ++step) {
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
    __syncthreads();
    start_fetch(step + STAGES - 1);
    const Half* stage = stages + step % STAGES * stage_size;
    const Half* a_lane = stage + (warp_top + lane % 16) * a_pitch + lane / 16 * 8;
    const Half* b_lane = stage + TILE_M * a_pitch + lane % 16 * b_pitch + warp_left + lane / 16 * 8;
#pragma unroll
    for (int depth = 0; depth < TILE_K; depth += 16) {
      unsigned rows[rows_of_16][4], columns[4];
#pragma unroll
      for (int i = 0; i < rows_of_16; ++i) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(rows[i][0]), "=r"(rows[i][1]), "=r"(rows[i][2]), "=r"(rows[i][3])
                     : "r"(shared_address(a_lane + i * 16 * a_pitch + depth)));
      }
#pragma unroll
      for (int j = 0; j < columns_of_16; ++j) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(columns[0]), "=r"(columns[1]), "=r"(columns[2]), "=r"(columns[3])
                     : "r"(shared_address(b_lane + depth * b_pitch + j * 16)));
#pragma unroll
        for (int i = 0; i < rows_of_16; ++i) {
          multiply_add(sums[i][2 * j], rows[i], columns[0], columns[1]);
          multiply_add(sums[i][2 * j + 1], rows[i], columns[2], columns[3]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 2 * rows_of_16; ++i) {
    const int row = top + warp_top + i * 8 + lane / 4;
#pragma unroll
    for (int j = 0; j < 2 * columns_of_16; ++j) {
      unsigned pair;
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(sums[i / 2][j][i % 2 * 2 + 1]), "f"(sums[i / 2][j][i % 2 * 2]));
      if (row < m) *reinterpret_cast<unsigned*>(c + static_cast<size_t>(row) * n + left + warp_left + j * 8 + lane % 4 * 2) = pair;
    }
  }
}
