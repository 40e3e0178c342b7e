// Attention for Hopper. Blocks stay resident and walk through their tiles. One warpgroup copies queries, keys
// and values; the others each own 64 queries. A step issues the next scores together with the last weights'
// product with the values, and runs the softmax while the tensor cores serve another warpgroup. The steps
// run on across the end of a tile, so the tensor cores never drain.

//kf tune CONSUMERS = 2, 1, 3
//kf tune KEYS = 128, 64, 80, 96, 112, 144, 160, 176, 192
//kf tune SLOTS = 4, 3, 5, 6, 8
//kf tune QUERIES_IN_REGISTERS = 0, 1
//kf tune CLUSTER = 1, 2
//kf tune PING_PONG = 1, 0
//kf tune FOLD = 0, 1
//kf tune SPLITS = 1, 2, 3, 4, 6, 8, 12, 16, 32

//kf let HEAD = cdiv(D, 64) * 64
//kf let ROWS = 64 * CONSUMERS
//kf let TILE_ROWS = ROWS * CLUSTER
//kf let SHARED_ROWS = (MAX_SHARED - 2048) // (2 * HEAD)
//kf let QUERY_BUFFERS = 1 if QUERIES_IN_REGISTERS or 2 * ROWS + SLOTS * KEYS > SHARED_ROWS else 2
//kf require QUERY_BUFFERS * ROWS + SLOTS * KEYS <= SHARED_ROWS
//kf require HEAD // 2 + KEYS * 3 // 4 + QUERIES_IN_REGISTERS * HEAD // 4 <= (128 if CONSUMERS == 3 else 208)
//kf require CONSUMERS > 1 or not PING_PONG
//kf require not FOLD or (CAUSAL and SPLITS == 1)
#include "ampere.cuh"
#include "attention_output.cuh"
#include "hopper.cuh"

//kf tensormap q_map = q shape(SLABS, SLAB_ROWS, D) box(1, ROWS, 64) swizzle(128)
//kf tensormap k_map = k shape(B * HKV, NK, D) box(1, KEYS // CLUSTER, 64) swizzle(128)
//kf tensormap v_map = v shape(B * HKV, NK, D) box(1, KEYS // CLUSTER, 64) swizzle(128)
//kf let CLUSTERS = min(SM_COUNT // CLUSTER, cdiv(TILES, 1 + FOLD))
//kf let SHARED_BYTES = (QUERY_BUFFERS * ROWS + SLOTS * KEYS) * 2 * HEAD + 2048
//kf launch attend(q_map, k_map, v_map, {o, parts, part_totals}, {SLABS, SLAB_ROWS, H // HKV // STACKED, NQ, NK, D, SPLITS, f32(SCALE * 1.4426950408889634)})
//kf   grid(CLUSTERS * CLUSTER) block(128 + 128 * CONSUMERS) cluster(CLUSTER) shared(SHARED_BYTES)
//kf launch merge_parts({o, parts, part_totals}, SPLITS) grid(B * H * NQ) block(D) when(SPLIT_KEYS)

KF_DEFINE_WGMMA(ScoreProduct, KEYS, ELEMENT);
KF_DEFINE_WGMMA(ValueProduct, HEAD, ELEMENT);

// In shared memory, a matrix is a run of panels of 64 columns: the width of the swizzle.
constexpr int panel_row_bytes = 128;
constexpr int query_panel_bytes = ROWS * panel_row_bytes;
constexpr int key_panel_bytes = KEYS * panel_row_bytes;

// Buffers that a producer fills and the consumers empty, in turn. Each thread keeps its own place.
template <int Count, int Bytes>
struct Ring {
  static constexpr int bytes = Bytes;
  static constexpr int all_bytes = Count * Bytes;
  static constexpr int barrier_bytes = Count * 16;

  u32 buffers;
  u32 barriers;
  int slot = 0;
  u32 lap = 0;

  KF_DEVICE u32 buffer() const { return buffers + slot * Bytes; }
  KF_DEVICE u32 filled() const { return barriers + slot * 16; }
  KF_DEVICE u32 emptied() const { return filled() + 8; }
  KF_DEVICE void wait_filled() const { mbarrier_wait(filled(), lap); }
  KF_DEVICE void wait_emptied() const { mbarrier_wait(emptied(), lap ^ 1); }
  KF_DEVICE void advance() {
    if (++slot == Count) {
      slot = 0;
      lap ^= 1;
    }
  }
  KF_DEVICE void initialize(int readers) const {
    for (int i = 0; i < Count; ++i) {
      mbarrier_init(barriers + i * 16, 1);
      mbarrier_init(barriers + i * 16 + 8, readers);
    }
  }
};

using QueryRing = Ring<QUERY_BUFFERS, ROWS * HEAD * 2>;
// Keys and values share a ring, in the order of their use: K0, K1, V0, K2, V1, ...
using KeyRing = Ring<SLOTS, KEYS * HEAD * 2>;

constexpr TileOrder tile_order = FOLD     ? TileOrder::folded
                                 : CAUSAL ? TileOrder::longest_first
                                          : TileOrder::by_slab;

// This cluster's tile in each round. Sorted tiles are dealt back and forth, folded ones in pairs.
KF_DEVICE int tile_index(int round) {
  const int clusters = gridDim.x / CLUSTER;
  const int own = blockIdx.x / CLUSTER;
  if constexpr (FOLD) return (round & ~1) * clusters + 2 * own + (round & 1);
  return round * clusters + (round & 1 ? clusters - 1 - own : own);
}

KF_DEVICE bool has_tile(const Problem& problem, int round) {
  return tile_index(round) < problem.tile_count();
}

// The blocks of a cluster divide a tile's queries and share its keys.
KF_DEVICE Tile own_tile(const Problem& problem, int round) {
  Tile tile = tile_at<tile_order>(problem, tile_index(round));
  tile.row += blockIdx.x % CLUSTER * ROWS;
  return tile;
}

KF_DEVICE void produce_queries(const Problem& problem, const TensorMap& map, QueryRing ring) {
  for (int round = 0; has_tile(problem, round); ++round, ring.advance()) {
    const Tile tile = own_tile(problem, round);
    ring.wait_emptied();
    mbarrier_arrive_expect(ring.filled(), QueryRing::bytes);
#pragma unroll
    for (int panel = 0; panel < HEAD / 64; ++panel) {
      tma_load_3d(ring.buffer() + panel * query_panel_bytes, map, ring.filled(), panel * 64, tile.row,
                  tile.slab, evict_first);
    }
  }
}

KF_DEVICE void copy_keys(KeyRing& ring, const TensorMap& map, int head, int key) {
  const int share = blockIdx.x % CLUSTER * (KEYS / CLUSTER);
  ring.wait_emptied();
  mbarrier_arrive_expect(ring.filled(), KeyRing::bytes);
#pragma unroll
  for (int panel = 0; panel < HEAD / 64; ++panel) {
    const u32 to = ring.buffer() + panel * key_panel_bytes + share * panel_row_bytes;
    if constexpr (CLUSTER == 1) {
      tma_load_3d(to, map, ring.filled(), panel * 64, key, head);
    } else {
      tma_multicast_3d(to, map, ring.filled(), (1 << CLUSTER) - 1, panel * 64, key + share, head);
    }
  }
  ring.advance();
}

KF_DEVICE void produce_keys(const Problem& problem, const TensorMap& k_map, const TensorMap& v_map,
                            KeyRing ring) {
  int last_head = -1;
  int last_key = 0;
  for (int round = 0; has_tile(problem, round); ++round) {
    Tile tile = own_tile(problem, round);
    const int head = static_cast<u32>(tile.slab) / problem.slabs_per_key_head;
    // Like the consumers, this takes one step even for a split that is left with no keys.
    do {
      copy_keys(ring, k_map, head, tile.key);
      if (last_head >= 0) copy_keys(ring, v_map, last_head, last_key);
      last_head = head;
      last_key = tile.key;
      tile.key += KEYS;
    } while (tile.key < tile.end_key);
  }
  copy_keys(ring, v_map, last_head, last_key);
  // The block must outlive its peers' last arrivals at its barriers.
  for (int slot = 0; CLUSTER > 1 && slot < SLOTS; ++slot, ring.advance()) ring.wait_emptied();
}

class Consumer {
 public:
  KF_DEVICE Consumer(const Problem& problem, QueryRing queries, KeyRing keys, int warp)
      : problem_(problem), query_ring_(queries), key_ring_(keys), warp_(warp), tile_(own_tile(problem, 0)) {}

  KF_DEVICE void run(const Outputs& outputs) {
    if (warp_ / 4 == CONSUMERS - 1) pass_turn();
    first_step();
    for (int round = 1;; ++round) {
      while (tile_.key < tile_.end_key) inner_step();
      if (!has_tile(problem_, round)) break;
      step_into_tile(round, outputs);
    }
    if (warp_ / 4 == 0) take_turn();  // Leaves no arrival pending.
    start_values();
    finish_values();
    store_rows(outputs, problem_, tile_, warp_row(tile_), output_, softmax_);
  }

 private:
  KF_DEVICE void first_step() {
    mask_.aim(problem_, warp_row(tile_));
    receive_queries();
    start_scores();
    pass_turn();
    finish_scores<0>(true);
    softmax_.open(scores_, weights_, problem_.scale);
    clear_output();
  }

  KF_DEVICE void inner_step() {
    start_both();
    finish_scores<1>(false);
    finish_values();
    softmax_.absorb(scores_, weights_, output_, problem_.scale);
  }

  KF_DEVICE void step_into_tile(int round, const Outputs& outputs) {
    const Tile finished = tile_;
    const RunningSoftmax totals = softmax_;
    query_ring_.advance();
    receive_queries();
    start_both();
    tile_ = own_tile(problem_, round);
    mask_.aim(problem_, warp_row(tile_));
    finish_scores<1>(true);
    finish_values();
    softmax_.open(scores_, weights_, problem_.scale);
    store_rows(outputs, problem_, finished, warp_row(finished), output_, totals);
    clear_output();
  }

  KF_DEVICE void receive_queries() {
    query_ring_.wait_filled();
    if constexpr (QUERIES_IN_REGISTERS) {
      const int lane = threadIdx.x % 32;
      const u32 own = (warp_ * 16 + lane % 16) * panel_row_bytes + lane / 16 * 16;
#pragma unroll
      for (int step = 0; step < HEAD / 16; ++step) {
        const u32 panel = query_ring_.buffer() + step / 4 * query_panel_bytes;
        load_matrices(queries_[step], panel + swizzled<128>(own + step % 4 * 32));
      }
    }
  }

  KF_DEVICE void start_scores() {
    const u64 queries = wgmma_descriptor(query_ring_.buffer() + warp_ / 4 * 64 * panel_row_bytes);
    const u64 keys = wgmma_descriptor(key_ring_.buffer());
    key_ring_.wait_filled();
    take_turn();
    pin_registers(scores_);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < HEAD / 16; ++step) {
      const u64 b = wgmma_advance(keys, step / 4 * key_panel_bytes + step % 4 * 32);
      if constexpr (QUERIES_IN_REGISTERS) {
        const u32(&a)[4] = queries_[step];
        ScoreProduct::rs(scores_, a[0], a[1], a[2], a[3], b, step > 0);
      } else {
        const u64 a = wgmma_advance(queries, step / 4 * query_panel_bytes + step % 4 * 32);
        ScoreProduct::ss(scores_, a, b, step > 0);
      }
    }
    wgmma_commit();
    keys_in_use_ = key_ring_.emptied();
    key_ring_.advance();
  }

  KF_DEVICE void start_values() {
    const u64 values = wgmma_descriptor(key_ring_.buffer(), key_panel_bytes);
    key_ring_.wait_filled();
    pin_registers(output_);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < KEYS / 16; ++step) {
      const u32* a = weights_ + 4 * step;
      const u64 b = wgmma_advance(values, step * 16 * panel_row_bytes);
      ValueProduct::rs<true>(output_, a[0], a[1], a[2], a[3], b, true);
    }
    wgmma_commit();
  }

  KF_DEVICE void start_both() {
    start_scores();
    start_values();
    pass_turn();
  }

  template <int Pending>
  KF_DEVICE void finish_scores(bool opens_tile) {
    wgmma_wait<Pending>();
    pin_registers(scores_);
    release_keys(keys_in_use_);
    const bool frees_queries = QUERIES_IN_REGISTERS ? opens_tile : tile_.key + KEYS >= tile_.end_key;
    if (frees_queries && threadIdx.x % 32 == 0) mbarrier_arrive(query_ring_.emptied());
    mask_.apply(scores_, tile_.key);
    tile_.key += KEYS;
  }

  KF_DEVICE void finish_values() {
    wgmma_wait<0>();
    pin_registers(output_);
    release_keys(key_ring_.emptied());
    key_ring_.advance();
  }

  KF_DEVICE void clear_output() {
#pragma unroll
    for (int i = 0; i < HEAD / 2; ++i) output_[i] = 0;
  }

  static KF_DEVICE void release_keys(u32 barrier) {
    const int lane = threadIdx.x % 32;
    if constexpr (CLUSTER == 1) {
      if (lane == 0) mbarrier_arrive(barrier);
    } else {
      if (lane < CLUSTER) mbarrier_arrive_at(barrier, lane);
    }
  }

  // The warpgroups issue their products in rotation, which keeps their softmaxes apart.
  KF_DEVICE void take_turn() const {
    if (PING_PONG) named_sync(1 + warp_ / 4, 256);
  }
  KF_DEVICE void pass_turn() const {
    if (PING_PONG) named_arrive(1 + (warp_ / 4 + 1) % CONSUMERS, 256);
  }

  KF_DEVICE int warp_row(const Tile& tile) const { return tile.row + warp_ * 16; }

  const Problem& problem_;
  QueryRing query_ring_;
  KeyRing key_ring_;
  u32 warp_;
  Tile tile_;
  KeyMask mask_;
  RunningSoftmax softmax_;
  u32 keys_in_use_;  // The barrier that frees the keys of the scores in flight.
  u32 queries_[HEAD / 16][4];
  Scores scores_;
  Weights weights_;
  Output output_;
};

extern "C" __global__ void __launch_bounds__(128 + 128 * CONSUMERS, 1)
    attend(const __grid_constant__ TensorMap q_map, const __grid_constant__ TensorMap k_map,
           const __grid_constant__ TensorMap v_map, const Outputs outputs,
           const __grid_constant__ Problem problem) {
  extern __shared__ u8 shared[];
  const u32 base = (shared_address(shared) + 1023) & ~1023U;
  const u32 barriers = base + QueryRing::all_bytes + KeyRing::all_bytes;
  const QueryRing queries{base, barriers};
  const KeyRing keys{base + QueryRing::all_bytes, barriers + QueryRing::barrier_bytes};
  if (threadIdx.x == 0) {
    prefetch_tensor_map(q_map);
    prefetch_tensor_map(k_map);
    prefetch_tensor_map(v_map);
    queries.initialize(4 * CONSUMERS);
    keys.initialize(4 * CONSUMERS * CLUSTER);
    mbarrier_init_fence();
  }
  __syncthreads();
  if constexpr (CLUSTER > 1) {
    cluster_arrive_relaxed();
    cluster_wait();
  }

  const int warp = warp_index();
  if (warp < 4) {
    if constexpr (CONSUMERS > 1) shrink_registers<CONSUMERS == 2 ? 24 : 32>();
    if (warp == 0 && elect_one()) produce_keys(problem, k_map, v_map, keys);
    if (warp == 1 && elect_one()) produce_queries(problem, q_map, queries);
  } else {
    if constexpr (CONSUMERS > 1) grow_registers<CONSUMERS == 2 ? 240 : 160>();
    Consumer(problem, queries, keys, warp - 4).run(outputs);
  }
}
