// GEMM for Hopper, for outputs too small to fill the device. SPLIT blocks of a cluster share one tile's K,
// and PARTS clusters may share it in turn. A wgmma always has 64 rows but as few as 8 columns, so SWAP
// computes the transpose of c, which suits few rows.
#include "gemm_problem.h"

//kf tune HEIGHT = 64, 128, 256
//kf tune WIDTH = 64, 8, 16, 24, 32, 48, 80, 96, 112, 128, 160, 192, 256
//kf tune SWAP = 0, 1
//kf tune SPLIT = 1, 2, 3, 4, 5, 6, 7, 8, 16
//kf tune PARTS = 1, 2, 3, 4, 6, 8, 12, 16, 32, 64
//kf tune DEPTH = 1, 2, 4
//kf tune CLUSTER_M = 1, 2, 4
//kf tune CLUSTER_N = 1, 2, 4
//kf tune STAGE_LIMIT = 8, 2, 3, 4, 6, 12, 16
// Lets b, which few rows of a read only once, leave L2 first.
//kf tune EVICT_B = 0, 1

//kf let TILE_M = WIDTH if SWAP else HEIGHT
//kf let TILE_N = HEIGHT if SWAP else WIDTH
//kf let CONSUMERS = 1 if HEIGHT == 64 else 2
//kf let BANDS = HEIGHT // 64 // CONSUMERS
//kf require BANDS * WIDTH <= 256
//kf require CLUSTER_M * CLUSTER_N * SPLIT <= 16

#include "gemm_pack.cuh"
#include "gemm_stage_size.h"

//kf let STEPS = cdiv(K, DEPTH * PANEL * SPLIT * PARTS)
//kf let LAST_SLABS = 4 * DEPTH
//kf let STAGES = min(STAGE_LIMIT, (MAX_SHARED - 272) // STAGE_BYTES)
//kf require STAGES >= 2
//kf let INBOX_BYTES = cdiv(HEIGHT * WIDTH // 128, SPLIT) * SPLIT * 512 if SPLIT > 1 else 0
// An inbox that finds no room of its own reuses the ring, at the price of one more cluster barrier.
//kf let OVERLAY = STAGES * STAGE_BYTES + INBOX_BYTES + 272 > MAX_SHARED
//kf let DATA_BYTES = max(STAGES * STAGE_BYTES, INBOX_BYTES) if OVERLAY else STAGES * STAGE_BYTES + INBOX_BYTES

#include "gemm_cluster_sum.cuh"
#include "gemm_pipeline.cuh"

//kf let ACROSS = cdiv(N, TILE_N * CLUSTER_N) * CLUSTER_N
//kf require max(ACROSS, MATRICES * PARTS * SPLIT) <= 65535
//kf scratch parts f32[MATRICES * PARTS * M * N if PARTS > 1 else 1]
//kf launch gemm_split(c, parts, $bias, M, N, STEPS, cdiv(K, TILE_K), a_map, b_map, a_edge, b_edge) grid(cdiv(M, TILE_M * CLUSTER_M) * CLUSTER_M, ACROSS, MATRICES * PARTS * SPLIT) cluster(CLUSTER_M, CLUSTER_N, SPLIT) block(128 * CONSUMERS + 32) shared(DATA_BYTES + 272) overlap

constexpr int threads = 128 * CONSUMERS + 32;
constexpr int fragments_across = WIDTH / 8;

extern "C" __global__ void __launch_bounds__(threads, 1)
    gemm_split(Element* c, float* parts, const Element* bias, int m, int n, int share_steps, int all_steps,
               KF_MAP a_map, KF_MAP b_map, KF_MAP a_edge, KF_MAP b_edge) {
  extern __shared__ __align__(1024) u8 shared[];
  Ring ring(shared, DATA_BYTES);
  const ClusterSum<HEIGHT / 16 * fragments_across, team_size> cluster_sum(
      shared + (OVERLAY ? 0 : STAGES * stage_bytes), shared_address(shared + DATA_BYTES + 256));
  const Output output{c, parts, bias, m, n};
  const int layer = blockIdx.z / SPLIT;
  const Tile tile{layer / PARTS, int(blockIdx.x) * TILE_M, int(blockIdx.y) * TILE_N};
  const u32 warp = warp_index();
  // A share of K that lies beyond the end takes one step of zeros.
  const int first_step = blockIdx.z % (PARTS * SPLIT) * share_steps;
  const int steps = max(min(share_steps, all_steps - first_step), 1);
  if (PARTS > 1) start_next_launch();

  const auto await_inboxes = [] {
    if (SPLIT > 1 && team_size == 1) cluster_wait();
    if (OVERLAY) {
      cluster_arrive();
      cluster_wait();
    }
  };

  // The loader comes first, and without multicast waits for nobody: these products are bound by latency.
  if (__builtin_expect(warp == 4 * CONSUMERS, true)) {
    const Feed feed = ring.feed({a_map, b_map, a_edge, b_edge, m, n}, tile);
    if (elect_one()) {
      feed.prefetch_maps();
      ring.initialize(4 * CONSUMERS);
    }
    __syncwarp();
    if (team_size * SPLIT > 1) cluster_arrive_relaxed();
    if (team_size > 1) {
      cluster_wait();
    } else {
      named_arrive(1, threads);
    }
    if (elect_one()) {
      if (PACK_A || PACK_B) await_previous_launch();
#pragma unroll 1
      for (int step = first_step; step < first_step + steps; ++step) {
        ring.load(feed, step * TILE_K, EVICT_B ? evict_first : evict_normal);
      }
      ring.drain();
    }
    __syncwarp();
    await_inboxes();
    return;
  }

  if (SPLIT > 1 && warp == 0 && elect_one()) cluster_sum.initialize();
  __syncwarp();
  if (team_size * SPLIT > 1) cluster_arrive_relaxed();
  output.prefetch_bias(tile.left, TILE_N);
  const FragmentOutput<WIDTH, SWAP> fragments(output, layer, tile.top, tile.left);
  if (team_size > 1) {
    cluster_wait();
  } else {
    named_sync(1, threads);
  }

  float sums[BANDS][WIDTH / 2];
  ring.multiply(sums, warp / 4 * BANDS, steps, [](int) {});
  ring.finish(sums);
  await_inboxes();

  const auto store = [&](u32 fragment, float4 total) {
    fragments.store(total, fragment / fragments_across * 16, fragment % fragments_across);
  };
#pragma unroll
  for (int band = 0; band < BANDS; ++band) {
    const u32 strip = (warp / 4 * BANDS + band) * 4 + warp % 4;
    if (SPLIT == 1) fragments.store_strip(sums[band], 16 * strip);
#pragma unroll
    for (int i = 0; SPLIT > 1 && i < fragments_across; ++i) {
      cluster_sum.send(strip * fragments_across + i, fragments.fragment(sums[band], i));
    }
  }
  if (SPLIT > 1) cluster_sum.receive(warp, 4 * CONSUMERS, store);
}

#include "gemm_parts.cuh"
