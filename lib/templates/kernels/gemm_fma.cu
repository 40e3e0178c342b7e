// GEMM in plain f32 arithmetic, for any size and any CUDA device. Each thread sums THREAD_M x THREAD_N
// results, in squares of 4 x 4, and fetches the next step's operands while it multiplies.
#include "gemm_problem.h"

//kf tune TILE_M = 64, 16, 32, 128, 256
//kf tune TILE_N = 64, 32, 128, 256
//kf tune TILE_K = 16, 8, 32
//kf tune THREAD_M = 4, 8, 16
//kf tune THREAD_N = 4, 8
//kf tune PARTS = 1, 2, 4, 8, 16, 32, 64

// A warp is 4 threads high and 8 wide.
//kf require TILE_M % (4 * THREAD_M) == 0 and TILE_N % (8 * THREAD_N) == 0
//kf let THREADS = TILE_M * TILE_N // (THREAD_M * THREAD_N)
//kf require max(TILE_M, TILE_N) // 4 <= THREADS <= 256
//kf require TILE_K * (TILE_M + TILE_N) <= 32 * THREADS
//kf require 8 * TILE_K * (TILE_M + TILE_N + 8) <= 49152

#include "gemm_grid.cuh"

//kf launch gemm_fma(a, b, c, parts, $bias, M, N, K) grid(BLOCKS) block(THREADS)

// Moves one operand through registers to shared memory, where a row holds one term of `Extent` sums.
template <int Extent, bool KMajor, bool Aligned>
class FetchedOperand {
 public:
  // The padding spreads a transposing write over the banks.
  using Stage = float[TILE_K][Extent + 4];

  KF_DEVICE FetchedOperand(const Element* data, const BlockWork& work, int first, int extent, int k)
      : length_(KMajor ? k : extent) {
    const int x = (KMajor ? work.first_term : first) + along();
    const int y = (KMajor ? first : work.first_term) + line(0);
    next_ = data + work.matrix() * extent * k + i64{y} * length_ + x;
    room_right_ = length_ - x;
    room_down_ = (KMajor ? extent : k) - y;
  }

  KF_DEVICE void fetch_next() {
#pragma unroll
    for (int i = 0; i < rounds; ++i) {
      const Element* from = next_ + i64{i * lines_at_once} * length_;
      const int available = takes_part(i) && i * lines_at_once < room_down_ ? room_right_ : 0;
      if constexpr (Aligned) {
        quads_[i] = available > 0 ? *reinterpret_cast<const Quad*>(from) : Quad{};
      } else {
#pragma unroll
        for (int j = 0; j < 4; ++j) quads_[i].at[j] = j < available ? from[j] : Element{};
      }
    }
    next_ += KMajor ? TILE_K : i64{TILE_K} * length_;
    (KMajor ? room_right_ : room_down_) -= TILE_K;
  }

  KF_DEVICE void put(Stage& stage) const {
#pragma unroll
    for (int i = 0; i < rounds; ++i) {
      if (!takes_part(i)) break;
      const Element* quad = quads_[i].at;
      if constexpr (KMajor) {
#pragma unroll
        for (int j = 0; j < 4; ++j) stage[along() + j][line(i)] = to_float(quad[j]);
      } else {
        *reinterpret_cast<float4*>(&stage[line(i)][along()]) = {to_float(quad[0]), to_float(quad[1]),
                                                                to_float(quad[2]), to_float(quad[3])};
      }
    }
  }

 private:
  struct alignas(4 * sizeof(Element)) Quad {
    Element at[4];
  };
  static constexpr int quad_count = Extent * TILE_K / 4;
  static constexpr int quads_across = (KMajor ? TILE_K : Extent) / 4;
  static constexpr int lines_at_once = THREADS / quads_across;
  static_assert(THREADS % quads_across == 0);
  static constexpr int rounds = divide_up(quad_count, THREADS);

  static KF_DEVICE bool takes_part(int round) {
    return (round + 1) * THREADS <= quad_count || round * THREADS + threadIdx.x < quad_count;
  }
  static KF_DEVICE int along() { return threadIdx.x % quads_across * 4; }
  static KF_DEVICE int line(int round) { return round * lines_at_once + threadIdx.x / quads_across; }

  const Element* next_;
  int length_, room_right_, room_down_;
  Quad quads_[rounds];
};

using FetchedA = FetchedOperand<TILE_M, A_K_MAJOR, A_ALIGNED>;
using FetchedB = FetchedOperand<TILE_N, B_K_MAJOR, B_ALIGNED>;

// A thread's values come in fours, `Spacing` apart, so that a warp reads consecutive words.
template <int Spacing, int Count>
KF_DEVICE void read_fours(float (&values)[Count], const float* first) {
#pragma unroll
  for (int i = 0; i < Count / 4; ++i) {
    *reinterpret_cast<float4*>(values + 4 * i) = *reinterpret_cast<const float4*>(first + i * Spacing);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, THREAD_M* THREAD_N <= 64 && THREADS == 256 ? 2 : 1)
    gemm_fma(const Element* a, const Element* b, Element* c, float* parts, const Element* bias, int m, int n,
             int k) {
  __shared__ __align__(16) FetchedA::Stage a_stages[2];
  __shared__ __align__(16) FetchedB::Stage b_stages[2];
  const BlockWork work(m, n, k);
  FetchedA from_a(a, work, work.top, m, k);
  FetchedB from_b(b, work, work.left, n, k);
  constexpr int warps_across = TILE_N / (8 * THREAD_N);
  const int top = threadIdx.x / 32 / warps_across * 4 * THREAD_M + lane_index() / 8 * 4;
  const int left = threadIdx.x / 32 % warps_across * 8 * THREAD_N + lane_index() % 8 * 4;

  float sums[THREAD_M][THREAD_N] = {};
  from_a.fetch_next();
  from_b.fetch_next();
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step) {
    from_a.put(a_stages[step % 2]);
    from_b.put(b_stages[step % 2]);
    __syncthreads();
    from_a.fetch_next();
    from_b.fetch_next();
#pragma unroll
    for (int term = 0; term < TILE_K; ++term) {
      alignas(16) float column[THREAD_M];
      alignas(16) float row[THREAD_N];
      read_fours<16>(column, &a_stages[step % 2][term][top]);
      read_fours<32>(row, &b_stages[step % 2][term][left]);
#pragma unroll
      for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
        for (int j = 0; j < THREAD_N; ++j) sums[i][j] = fmaf(column[i], row[j], sums[i][j]);
      }
    }
  }

  const ThreadOutput output({c, parts, bias, m, n}, work.layer, work.top + top, work.left + left);
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 2) {
      output.store(sums[i][j], sums[i][j + 1], i / 4 * 16 + i % 4, j / 4 * 32 + j % 4);
    }
  }
}

#include "gemm_parts.cuh"
