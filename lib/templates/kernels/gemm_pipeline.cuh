#pragma once
// The main loop of the wgmma kernels: one thread feeds a ring of stages by tensor copies, and warpgroups
// multiply from it. Blocks of a cluster that need the same rows each fetch a slice and multicast it.
// The kernel declares TILE_M, TILE_N, DEPTH (of a stage, in panels), CLUSTER_M, CLUSTER_N, SWAP, WIDTH (the
// side of the tile that one wgmma spans) STAGES, and LAST_SLABS (how much of the last stage holds terms).
#include "gemm_pack.cuh"
#include "hopper.cuh"

//kf let TILE_K = DEPTH * PANEL
//kf let A_BOX = TILE_M if A_ALONG_K else TILE_K
//kf let B_BOX = TILE_N if B_ALONG_K else TILE_K
// A slice must hold whole groups of 8 rows, the period of the swizzle.
//kf require A_BOX % (8 * CLUSTER_N) == 0 and B_BOX % (8 * CLUSTER_M) == 0
//kf tensormap a_map = $a_source shape(MATRICES, A_LINES, A_LENGTH) strides(A_LINES * A_PITCH, A_PITCH, 1) box(1, A_BOX // CLUSTER_N, PANEL) swizzle(128)
//kf tensormap b_map = $b_source shape(MATRICES, B_LINES, B_LENGTH) strides(B_LINES * B_PITCH, B_PITCH, 1) box(1, B_BOX // CLUSTER_M, PANEL) swizzle(128)
// A copy takes several times as long to fill a row with zeros as to fetch it. So the slice that crosses the
// edge of a K-major operand has a map of its own, whose box ends there.
//kf let A_EDGE = (A_LINES - 1) % (A_BOX // CLUSTER_N) + 1
//kf let B_EDGE = (B_LINES - 1) % (B_BOX // CLUSTER_M) + 1
//kf tensormap a_edge = $a_source shape(MATRICES, A_LINES, A_LENGTH) strides(A_LINES * A_PITCH, A_PITCH, 1) box(1, A_EDGE, PANEL) swizzle(128)
//kf tensormap b_edge = $b_source shape(MATRICES, B_LINES, B_LENGTH) strides(B_LINES * B_PITCH, B_PITCH, 1) box(1, B_EDGE, PANEL) swizzle(128)

KF_DEFINE_WGMMA(Wgmma, WIDTH, $tensor_type);

#define KF_MAP const __grid_constant__ TensorMap

// The blocks that share operands. They have consecutive ranks, with M running fastest.
constexpr int team_size = CLUSTER_M * CLUSTER_N;

// One operand's share of a stage: panels whose rows have 128 bytes.
template <int Extent, bool AlongK>
struct StagedOperand {
  static constexpr bool transposed = !AlongK;
  static constexpr int panels = AlongK ? DEPTH : divide_up(Extent, PANEL);
  static constexpr int panel_rows = AlongK ? Extent : TILE_K;
  static constexpr int panel_bytes = panel_rows * 128;
  static constexpr int bytes = panels * panel_bytes;

  static KF_DEVICE u64 describe(u32 address) { return wgmma_descriptor(address, AlongK ? 16 : panel_bytes); }
  // A band is the 64 rows of one wgmma, and a slab its 32 bytes of K.
  static KF_DEVICE u32 band_offset(int band) { return band * (AlongK ? 64 * 128 : panel_bytes); }
  static KF_DEVICE u32 slab_offset(int slab) {
    return AlongK ? slab / 4 * panel_bytes + slab % 4 * 32 : slab * 16 * 128;
  }
};

using StagedA = StagedOperand<TILE_M, A_ALONG_K>;
using StagedB = StagedOperand<TILE_N, B_ALONG_K>;
constexpr int stage_bytes = StagedA::bytes + StagedB::bytes;
static_assert(stage_bytes == STAGE_BYTES);

struct Tile {
  int matrix, top, left;
};

// One block's slice of an operand of one tile. Rows and panels beyond the edge are left stale in the stage,
// since they feed only results that nobody stores.
template <typename Staged, int Sharers>
class Slice {
 public:
  KF_DEVICE Slice(const TensorMap& map, const TensorMap& edge, int first, int extent, int index, u16 sharers)
      : map_(&map), first_(first), row_(index * rows), sharers_(sharers) {
    const int inside = max(extent - first, 0);
    if constexpr (Staged::transposed) {
      panels_ = min(divide_up(inside, PANEL), Staged::panels);
      team_bytes_ = panels_ * Staged::panel_bytes;
    } else {
      if (inside - row_ < rows) map_ = &edge;
      panels_ = team_size == 1 || inside > row_ ? DEPTH : 0;
      team_bytes_ = min(inside, Staged::panel_rows) * 128 * DEPTH;
    }
  }

  // What the slices of all the sharers bring to a stage.
  KF_DEVICE u32 team_bytes() const { return team_bytes_; }
  KF_DEVICE void prefetch_map() const { prefetch_tensor_map(*map_); }

  KF_DEVICE void load(u32 to, u32 barrier, int k, int matrix, u64 policy) const {
#pragma unroll
    for (int panel = 0; panel < Staged::panels; ++panel) {
      if (panel >= panels_) break;
      const u32 address = to + panel * Staged::panel_bytes + row_ * 128;
      const int x = (Staged::transposed ? first_ : k) + panel * PANEL;
      const int y = (Staged::transposed ? k : first_) + row_;
      if constexpr (Sharers > 1) {
        tma_multicast_3d(address, *map_, barrier, sharers_, x, y, matrix, policy);
      } else {
        tma_load_3d(address, *map_, barrier, x, y, matrix, policy);
      }
    }
  }

 private:
  static constexpr int rows = Staged::panel_rows / Sharers;

  const TensorMap* map_;
  int first_, row_, panels_;
  u32 team_bytes_;
  u16 sharers_;
};

struct Operands {
  const TensorMap &a_map, &b_map, &a_edge, &b_edge;
  int m, n;
};

// What the block of cluster rank `rank` loads for one tile.
struct Feed {
  static constexpr u32 same_column = (1 << CLUSTER_M) - 1;
  static constexpr u32 same_row = ((1 << team_size) - 1) / same_column;

  KF_DEVICE Feed(const Operands& from, Tile tile, u32 rank)
      : a(from.a_map, from.a_edge, tile.top, from.m, rank / CLUSTER_M % CLUSTER_N,
          same_row << (rank / team_size * team_size + rank % CLUSTER_M)),
        b(from.b_map, from.b_edge, tile.left, from.n, rank % CLUSTER_M,
          same_column << (rank - rank % CLUSTER_M)),
        matrix(tile.matrix) {}

  KF_DEVICE void prefetch_maps() const {
    b.prefetch_map();
    a.prefetch_map();
  }

  Slice<StagedA, CLUSTER_N> a;
  Slice<StagedB, CLUSTER_M> b;
  int matrix;
};

// Every thread that uses the ring keeps its own place in it.
class Ring {
 public:
  // 2 * STAGES barriers lie `barrier_offset` bytes after the first stage. The shuffle keeps the compiler from
  // deriving the address anew, from a slow special register, in every step.
  KF_DEVICE Ring(const u8* stages, u32 barrier_offset)
      : stages_(__shfl_sync(0xffffffff, shared_address(stages), 0)),
        barriers_(stages_ + barrier_offset),
        rank_(team_size > 1 ? __shfl_sync(0xffffffff, cluster_rank(), 0) : 0) {}

  // Called by one thread. `reading_warps` of each block read every stage.
  KF_DEVICE void initialize(int reading_warps) const {
#pragma unroll
    for (int stage = 0; stage < STAGES; ++stage) {
      mbarrier_init(barriers_ + 8 * stage, 1);
      mbarrier_init(emptied(stage), reading_warps * team_size);
    }
    mbarrier_init_fence();
  }

  KF_DEVICE Feed feed(const Operands& operands, Tile tile) const { return {operands, tile, rank_}; }

  KF_DEVICE void load(const Feed& feed, int k, u64 b_policy = evict_normal) {
    mbarrier_wait(emptied(stage_), phase_ ^ 1);
    mbarrier_arrive_expect(filled(), feed.a.team_bytes() + feed.b.team_bytes());
    feed.b.load(address() + StagedA::bytes, filled(), k, feed.matrix, b_policy);
    feed.a.load(address(), filled(), k, feed.matrix, evict_normal);
    advance();
  }

  // Keeps the loading thread, and so its block, alive until the team has stopped signalling it.
  KF_DEVICE void drain() {
    for (int i = 0; team_size > 1 && i < STAGES; ++i) {
      mbarrier_wait(emptied(stage_), phase_ ^ 1);
      advance();
    }
  }

  // Starts the products of `steps` stages; finish() awaits the last. `meanwhile(step)` runs in their shadow.
  template <int Bands, typename Function>
  KF_DEVICE void multiply(float (&sums)[Bands][WIDTH / 2], int first_band, int steps, Function meanwhile) {
    __builtin_assume(steps > 0);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      mbarrier_wait(filled(), phase_);
      if (LAST_SLABS < 4 * DEPTH && step == steps - 1) {
        start<LAST_SLABS>(sums, first_band, step);
      } else {
        start<4 * DEPTH>(sums, first_band, step);
      }
      wgmma_wait<1>();
      if (step > 0) release_previous();
      advance();
      meanwhile(step);
    }
  }

  template <int Bands>
  KF_DEVICE void finish(float (&sums)[Bands][WIDTH / 2]) const {
    wgmma_wait<0>();
#pragma unroll
    for (auto& band : sums) pin_registers(band);
    release_previous();
  }

  // Passes over stages that another warpgroup reads.
  KF_DEVICE void skip(int steps) {
    const u32 end = stage_ + steps;
    stage_ = end % STAGES;
    phase_ ^= end / STAGES % 2;
  }

 private:
  KF_DEVICE u32 address() const { return stages_ + stage_ * stage_bytes; }
  KF_DEVICE u32 filled() const { return barriers_ + 8 * stage_; }
  KF_DEVICE u32 emptied(u32 stage) const { return barriers_ + 8 * (STAGES + stage); }

  KF_DEVICE void advance() {
    if (++stage_ == STAGES) {
      stage_ = 0;
      phase_ ^= 1;
    }
  }

  KF_DEVICE void release_previous() const {
    const u32 barrier = emptied(stage_ == 0 ? STAGES - 1 : stage_ - 1);
    if (lane_index() >= team_size) return;
    if (team_size > 1) {
      mbarrier_arrive_at(barrier, rank_ / team_size * team_size + lane_index());
    } else {
      mbarrier_arrive(barrier);
    }
  }

  template <int Slabs, int Bands>
  KF_DEVICE void start(float (&sums)[Bands][WIDTH / 2], int first_band, int step) const {
#if SWAP
    using Left = StagedB;
    using Right = StagedA;
#else
    using Left = StagedA;
    using Right = StagedB;
#endif
    const u64 left = Left::describe(address() + (SWAP ? StagedA::bytes : 0) + Left::band_offset(first_band));
    const u64 right = Right::describe(address() + (SWAP ? 0 : StagedA::bytes));
    wgmma_fence();
#pragma unroll
    for (int slab = 0; slab < Slabs; ++slab) {
#pragma unroll
      for (int band = 0; band < Bands; ++band) {
        Wgmma::ss<Left::transposed, Right::transposed>(
            sums[band], wgmma_advance(left, Left::band_offset(band) + Left::slab_offset(slab)),
            wgmma_advance(right, Right::slab_offset(slab)), slab > 0 || step > 0);
      }
    }
    wgmma_commit();
  }

  u32 stages_, barriers_, rank_;
  u32 stage_ = 0, phase_ = 0;
};
