// GEMM on the tensor cores of sm_80 and later: cp.async fills a ring of swizzled stages, and each warp
// multiplies its part of the tile with ldmatrix and mma.sync.
#include "gemm_problem.h"

//kf tune TILE_M = 128, 64, 256
//kf tune TILE_N = 128, 64, 256
//kf tune WARP_M = 64, 32
//kf tune WARP_N = 64, 32
//kf tune STAGES = 3, 2, 4, 5
//kf tune PARTS = 1, 2, 4, 8, 16, 32, 64

#include "gemm_pack.cuh"

//kf let TILE_K = PANEL
//kf let THREADS = 32 * (TILE_M // WARP_M) * (TILE_N // WARP_N)
//kf require 64 <= THREADS <= 256
//kf let RING_BYTES = STAGES * 128 * (TILE_M + TILE_N)
//kf require RING_BYTES <= MAX_SHARED

#include "ampere.cuh"
#include "gemm_grid.cuh"
#include "hopper.cuh"

//kf launch gemm_mma($a_source, $b_source, c, parts, $bias, M, N, K, A_PITCH, B_PITCH) grid(BLOCKS) block(THREADS) shared(RING_BYTES)

// One operand's share of a stage: `Extent` swizzled rows of 128 bytes. If the rows run along M or N, they
// form panels of 64 terms.
template <int Extent, bool AlongK>
class CopiedOperand {
 public:
  // The tile starts at row or column `first` of `extent`.
  KF_DEVICE CopiedOperand(const Element* data, const BlockWork& work, int pitch, int first, int extent, int k)
      : pitch_(pitch) {
    const int lines = AlongK ? extent : k;
    const int x = (AlongK ? work.first_term : first) + threadIdx.x % 8 * CHUNK;
    const int y = (AlongK ? first : work.first_term) + threadIdx.x / 8;
    next_ = data + (work.matrix() * lines + y) * pitch + x;
    room_right_ = pitch - x;
    room_down_ = lines - y;
  }

  // A row's end is padded with zeros, so a chunk lies wholly inside or outside.
  KF_DEVICE void copy_next(u32 to) {
    to += swizzled<128>(threadIdx.x * 16);
    const Element* from = next_;
#pragma unroll
    for (int down = 0; down < (AlongK ? Extent : TILE_K);
         down += THREADS / 8, from += i64{THREADS / 8} * pitch_) {
#pragma unroll
      for (int right = 0; right < (AlongK ? PANEL : Extent); right += PANEL) {
        copy_async(to + (right + down) * 128, from + right, right < room_right_ && down < room_down_);
      }
    }
    next_ += AlongK ? TILE_K : i64{TILE_K} * pitch_;
    (AlongK ? room_right_ : room_down_) -= TILE_K;
  }

  // 16 rows from `first` by 32 bytes of K, in the order of an mma's first operand.
  static KF_DEVICE void read(u32 (&words)[4], u32 stage, int first, int slab) {
    const int lane = lane_index();
    if constexpr (AlongK) {
      const u32 offset = swizzled<128>(lane % 16 * 128 + lane / 16 * 16) ^ (slab * 32);
      load_matrices(words, stage + first * 128 + offset);
    } else {
      const u32 offset =
          swizzled<128>((lane / 16 * 8 + lane % 8) * 128 + lane / 8 % 2 * 16) ^ (first % 64 * 2);
      load_matrices<true>(words, stage + (first / 64 * 64 + slab * 16) * 128 + offset);
    }
  }

 private:
  const Element* next_;
  int pitch_, room_right_, room_down_;
};

using CopiedA = CopiedOperand<TILE_M, A_ALONG_K>;
using CopiedB = CopiedOperand<TILE_N, B_ALONG_K>;
constexpr int stage_bytes = 128 * (TILE_M + TILE_N);

// A warp's operands for 32 bytes of K.
struct Slab {
  u32 a[WARP_M / 16][4], b[WARP_N / 16][4];

  KF_DEVICE void read(u32 stage, int slab, int warp_top, int warp_left) {
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) CopiedA::read(a[i], stage, warp_top + 16 * i, slab);
#pragma unroll
    for (int j = 0; j < WARP_N / 16; ++j) CopiedB::read(b[j], stage + 128 * TILE_M, warp_left + 16 * j, slab);
  }

  KF_DEVICE void multiply(float (&sums)[WARP_M / 16][WARP_N / 2]) const {
#pragma unroll
    for (int i = 0; i < WARP_M / 16; ++i) {
#pragma unroll
      for (int j = 0; j < WARP_N / 16; ++j) {
        warp_mma<Element>(sums[i] + 8 * j, a[i], b[j][0], b[j][2]);
        warp_mma<Element>(sums[i] + 8 * j + 4, a[i], b[j][1], b[j][3]);
      }
    }
  }
};

KF_DEVICE void await_oldest_stage() {
  copy_async_wait<STAGES - 2>();
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_mma(const Element* a, const Element* b, Element* c, float* parts, const Element* bias, int m, int n,
             int k, int a_pitch, int b_pitch) {
  extern __shared__ __align__(128) u8 shared[];
  const BlockWork work(m, n, k);
  CopiedA from_a(a, work, a_pitch, work.top, m, k);
  CopiedB from_b(b, work, b_pitch, work.left, n, k);
  const auto stage_of = [](u32 step) { return shared_address(shared) + step % STAGES * stage_bytes; };
  const auto copy = [&](int step) {
    if (step < work.steps) {
      from_a.copy_next(stage_of(step));
      from_b.copy_next(stage_of(step) + 128 * TILE_M);
    }
    copy_async_commit();
  };
  const int warp_top = threadIdx.x / 32 / (TILE_N / WARP_N) * WARP_M;
  const int warp_left = threadIdx.x / 32 % (TILE_N / WARP_N) * WARP_N;

#pragma unroll 1
  for (int step = 0; step < STAGES - 1; ++step) copy(step);
  float sums[WARP_M / 16][WARP_N / 2] = {};
  Slab slabs[2];
  await_oldest_stage();
  slabs[0].read(stage_of(0), 0, warp_top, warp_left);
#pragma unroll 1
  for (int step = 0; step < work.steps; ++step) {
    // Each slab is read while the one before it is multiplied, across the barrier too.
#pragma unroll
    for (int slab = 0; slab < 3; ++slab) {
      slabs[(slab + 1) % 2].read(stage_of(step), slab + 1, warp_top, warp_left);
      if (slab == 0) copy(step + STAGES - 1);
      slabs[slab % 2].multiply(sums);
    }
    await_oldest_stage();
    if (step + 1 < work.steps) slabs[0].read(stage_of(step + 1), 0, warp_top, warp_left);
    slabs[1].multiply(sums);
  }

  const FragmentOutput<WARP_N> fragments({c, parts, bias, m, n}, work.layer, work.top + warp_top,
                                         work.left + warp_left);
#pragma unroll
  for (int i = 0; i < WARP_M / 16; ++i) fragments.store_strip(sums[i], 16 * i);
}

#include "gemm_parts.cuh"
