// GEMM for Hopper, for outputs that fill the device. Blocks stay resident and walk over the tiles. One warp
// loads, and CONSUMERS warpgroups either share each tile or, with PING_PONG, take tiles in turn.
#include "gemm_problem.h"

//kf tune TILE_M = 128, 64, 192, 256
//kf tune TILE_N = 128, 16, 32, 48, 64, 80, 96, 112, 144, 160, 176, 192, 208, 224, 240, 256
//kf tune DEPTH = 1, 2
//kf tune CONSUMERS = 2, 1, 3
//kf tune PING_PONG = 0, 1
//kf tune CLUSTER_M = 1, 2, 4
//kf tune CLUSTER_N = 1, 2, 4
//kf tune STAGE_LIMIT = 16, 3, 4, 6, 8
// Blocks on each multiprocessor.
//kf tune RESIDENT = 1, 2
// Keeps a tile's results in registers, and stores them bit by bit during the next tile's products.
//kf tune DEFER = 0, 1
//kf tune STORE_BUFFERS = 2, 1, 4
//kf tune TMA_STORE = 0, 1
//kf tune EVICT_C = 0, 1
// Tiles run down GROUP clusters' rows before moving across, so that one wave shares its operands in L2.
//kf tune GROUP = 8, 1, 2, 4, 16, 32
// Every other wave walks K backwards, and so starts on what L2 still holds.
//kf tune ZIGZAG = 1, 0
// Starts no more blocks than it takes to finish in the same number of waves.
//kf tune EVEN = 1, 0

//kf let SWAP = 0
//kf let PARTS = 1
//kf let WIDTH = TILE_N
//kf let TEAM = CLUSTER_M * CLUSTER_N
//kf let SHARING = 1 if PING_PONG else CONSUMERS
//kf require TEAM <= 8 and TILE_M % (64 * SHARING) == 0
//kf require CONSUMERS == 2 or not PING_PONG
//kf require CONSUMERS == 1 or RESIDENT == 1
//kf require C_VECTOR == 8 and TILE_N >= 64 or not TMA_STORE
//kf require TMA_STORE or not EVICT_C
//kf require ELEMENT_BYTES == 2 or not DEFER
//kf let BANDS = TILE_M // 64 // SHARING
// The registers that results may take; addresses and counters need the rest.
//kf require BANDS * TILE_N * (3 if DEFER else 2) // 4 <= (128 if CONSUMERS == 3 or RESIDENT == 2 else 208)
// One instruction must fit in the registers that a block starts with.
//kf require CONSUMERS < 3 or TILE_N <= 192
//kf let THREADS = 160 if CONSUMERS == 1 else 128 * (CONSUMERS + 1)

#include "gemm_pack.cuh"
#include "gemm_stage_size.h"

//kf let STORE_BYTES = CONSUMERS * STORE_BUFFERS * 8192 if ELEMENT_BYTES == 2 else 0
//kf let ROOM = (MAX_SHARED + 1024) // RESIDENT - 1024 - 256 - STORE_BYTES
//kf let LAST_SLABS = cdiv((K - 1) % (DEPTH * PANEL) + 1, PANEL // 4)
//kf let STAGES = min(STAGE_LIMIT, ROOM // STAGE_BYTES)
//kf require STAGES >= 2

#include "gemm_panel_store.cuh"
#include "gemm_pipeline.cuh"

//kf let DOWN = cdiv(M, TILE_M * CLUSTER_M)
//kf let ACROSS = cdiv(N, TILE_N * CLUSTER_N)
//kf let JOBS = MATRICES * DOWN * ACROSS
//kf require JOBS < 2 ** 30
// A cluster lies within one group of multiprocessors, so large ones leave up to a dozen idle.
//kf let SLOTS = RESIDENT * (SM_COUNT if TEAM <= 2 else max(8, SM_COUNT - 12)) // TEAM
//kf let TEAMS = cdiv(JOBS, cdiv(JOBS, SLOTS)) if EVEN else min(JOBS, SLOTS)
// Without TMA_STORE, rows need not be aligned, and the map covers one element.
//kf let C_PITCH = N if TMA_STORE else CHUNK
//kf tensormap c_map = c shape(MATRICES if TMA_STORE else 1, M if TMA_STORE else 1, N if TMA_STORE else 1) strides(M * C_PITCH, C_PITCH, 1) box(1, 16, PANEL) swizzle(128)
//kf launch gemm_persistent(c, $bias, M, N, cdiv(K, TILE_K), ZIGZAG, {i64(cdiv(2 ** 62, DOWN * ACROSS)), i64(cdiv(2 ** 62, GROUP * ACROSS)), i64(cdiv(2 ** 62, (DOWN - 1) % GROUP + 1)), i32(JOBS), i32(DOWN), i32(ACROSS)}, a_map, b_map, a_edge, b_edge, c_map) grid(TEAMS * TEAM) cluster(TEAM) block(THREADS) shared(STAGES * STAGE_BYTES + STORE_BYTES + 256) overlap

// Named barriers 1 and 2 give each consumer its turn.
constexpr int ready_barrier = 3;

// A job is one tile for each block of a cluster.
struct Schedule {
  // 2^62 over the jobs of a matrix, the jobs of a strip, and the last strip's height, rounded up. Dividing
  // would delay the first load by hundreds of cycles.
  u64 per_matrix, per_strip, per_last_height;
  u32 jobs, down, across;

  static KF_DEVICE u32 divide(u32 job, u64 reciprocal) {
    const u32 scaled = 4 * job;
    return (u64{scaled} * u32(reciprocal >> 32) + __umulhi(scaled, u32(reciprocal))) >> 32;
  }

  static KF_DEVICE u32 first() { return blockIdx.x / team_size; }
  static KF_DEVICE u32 stride() { return gridDim.x / team_size; }

  KF_DEVICE Tile tile(u32 job) const {
    const u32 matrix = $batched ? divide(job, per_matrix) : 0;
    job -= matrix * down * across;
    const u32 strip = divide(job, per_strip);
    job -= strip * GROUP * across;
    const u32 height = min(GROUP, down - strip * GROUP);
    const u32 passed = height == GROUP ? job / GROUP : divide(job, per_last_height);
    const u32 row = strip * GROUP + job - passed * height;
    const u32 column = strip % 2 == 0 ? passed : across - 1 - passed;
    const u32 rank = blockIdx.x % team_size;
    return {int(matrix), int(row * CLUSTER_M + rank % CLUSTER_M) * TILE_M,
            int(column * CLUSTER_N + rank / CLUSTER_M) * TILE_N};
  }
};

KF_DEVICE void produce(Ring ring, const Operands& operands, const Schedule& schedule, int steps,
                       bool zigzag) {
  bool backwards = false;
  if (PACK_A || PACK_B) await_previous_launch();
  for (u32 job = schedule.first(); job < schedule.jobs; job += schedule.stride(), backwards ^= zigzag) {
    const Feed feed = ring.feed(operands, schedule.tile(job));
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      // The last step, which may be short, stays last.
      ring.load(feed, (backwards && step < steps - 1 ? steps - 2 - step : step) * TILE_K);
    }
  }
  ring.drain();
}

#if ELEMENT_BYTES == 2
// Takes a warp's sums to c. `tile.top` is the warp's first row.
class Epilogue {
 public:
  KF_DEVICE Epilogue(const Output& output, const TensorMap& c_map, u8* buffers, int warp)
      : store_(output, c_map, buffers + warp * STORE_BUFFERS * PanelStore::panel_bytes) {}

  KF_DEVICE void take(const float (&sums)[BANDS][TILE_N / 2], Tile tile, bool is_last) {
    tile_ = tile;
    holding_ = DEFER && !is_last;
#pragma unroll
    for (int i = 0; i < panels; ++i) {
      store_.pack(held_[i], sums[i / panels_across], i % panels_across, tile.left);
      if (!holding_) store(i);
    }
    if (is_last) store_.drain();
  }

  // Spreads the stores evenly, since a burst from every block at once would hold up the loads.
  KF_DEVICE void store_due(int step, int steps) {
#pragma unroll
    for (int i = 0; i < panels; ++i) {
      if (DEFER && holding_ && step == u32(i * steps) / panels) store(i);
    }
  }

 private:
  static constexpr int panels = BANDS * panels_across;

  KF_DEVICE void store(int i) {
    store_.store(held_[i], i % panels_across, tile_.matrix, tile_.top + i / panels_across * 64, tile_.left);
  }

  PanelStore store_;
  PanelStore::Panel held_[panels];
  Tile tile_;
  bool holding_ = false;
};
#else
// Rows of f32 results are long enough to go straight to c.
struct Epilogue {
  KF_DEVICE Epilogue(const Output& output, const TensorMap&, u8*, int) : output(output) {}

  KF_DEVICE void take(const float (&sums)[BANDS][TILE_N / 2], Tile tile, bool) const {
    const FragmentOutput<TILE_N> fragments(output, tile.matrix, tile.top, tile.left);
#pragma unroll
    for (int band = 0; band < BANDS; ++band) fragments.store_strip(sums[band], 64 * band);
  }
  KF_DEVICE void store_due(int, int) const {}

  const Output& output;
};
#endif

KF_DEVICE void consume(Ring ring, const Output& output, const TensorMap& c_map, u8* buffers,
                       const Schedule& schedule, int steps, int warp) {
  const int consumer = warp / 4;
  const int first_band = PING_PONG ? 0 : consumer * BANDS;
  const u32 stride = schedule.stride() * (PING_PONG ? 2 : 1);
  Epilogue epilogue(output, c_map, buffers, warp);
  u32 job = schedule.first();
  if (PING_PONG && consumer == 1) {
    job += schedule.stride();
    ring.skip(steps);
  }
  for (; job < schedule.jobs; job += stride) {
    float sums[BANDS][TILE_N / 2];
    if (PING_PONG && job != schedule.first()) named_sync(1 + consumer, 256);
    Tile tile;
    ring.multiply(sums, first_band, steps, [&](int step) {
      if (step == 0) {
        tile = schedule.tile(job);
        tile.top += first_band * 64 + warp % 4 * 16;
        output.prefetch_bias(tile.left, TILE_N);
      }
      epilogue.store_due(step, steps);
    });
    if (PING_PONG && job + schedule.stride() < schedule.jobs) named_arrive(2 - consumer, 256);
    ring.finish(sums);
    epilogue.take(sums, tile, job + stride >= schedule.jobs);
    if (PING_PONG) ring.skip(steps);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT)
    gemm_persistent(Element* c, const Element* bias, int m, int n, int steps, int zigzag, Schedule schedule,
                    KF_MAP a_map, KF_MAP b_map, KF_MAP a_edge, KF_MAP b_edge, KF_MAP c_map) {
  extern __shared__ __align__(1024) u8 shared[];
  u8* buffers = shared + STAGES * stage_bytes;
  const Ring ring(shared, STAGES * stage_bytes + STORE_BYTES);
  const int warp = warp_index();

  // Without multicast, the loader waits for nobody.
  if (warp >= 4 * CONSUMERS) {
    const bool is_loader = warp == 4 * CONSUMERS;
    if (is_loader && elect_one()) {
      prefetch_tensor_map(b_map);
      prefetch_tensor_map(a_map);
      prefetch_tensor_map(b_edge);
      prefetch_tensor_map(a_edge);
      ring.initialize(4 * SHARING);
    }
    __syncwarp();
    if (team_size > 1) {
      cluster_arrive_relaxed();
      cluster_wait();
    } else {
      named_arrive(ready_barrier, THREADS);
    }
    if constexpr (CONSUMERS > 1) shrink_registers<CONSUMERS == 2 ? 24 : 32>();
    if (is_loader && elect_one())
      produce(ring, {a_map, b_map, a_edge, b_edge, m, n}, schedule, steps, zigzag);
  } else {
    if (team_size > 1) {
      cluster_arrive_relaxed();
      cluster_wait();
    } else {
      named_sync(ready_barrier, THREADS);
    }
    if (TMA_STORE && warp == 0 && elect_one()) prefetch_tensor_map(c_map);
    __syncwarp();
    if constexpr (CONSUMERS > 1) grow_registers<CONSUMERS == 2 ? 240 : 160>();
    consume(ring, {c, nullptr, bias, m, n}, c_map, buffers, schedule, steps, warp);
  }
}
