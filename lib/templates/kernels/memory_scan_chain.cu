// A one-pass scan with a block for each tile. A tile posts its total, and the last of each group of tiles
// posts the group's. A tile then folds the earlier groups and the earlier tiles of its own group. No total
// waits on a long chain of others, and the order of the sums is fixed, so every run gives the same bits.
// Blocks wait only for blocks with lower numbers, which the hardware starts first.
#include "memory_tile_scan.cuh"

//kf require AXIS_THREADS * THREAD_VECTORS >= 32
//kf let kf_tiles = cdiv(kf_vectors, AXIS_THREADS * THREAD_VECTORS)
//kf let kf_group = 32 if kf_tiles <= 2048 else 128 if kf_tiles <= 32768 else 512
//kf scratch kf_posts u64[(kf_tiles + cdiv(kf_tiles, kf_group)) * kf_outer * kf_inner]
//kf zero kf_posts
//kf launch scan_chain($TENSORS, kf_posts, u32(kf_blocks), u32(kf_tiles), u32(kf_group)) grid(kf_blocks * kf_tiles) block(kf_block)

// A post is a value and a flag in one word, so it needs no fence.
constexpr u64 POSTED = u64{1} << 32;

// The posts of one thread's lines: first one for each tile, then one for each group.
struct Board {
  const Seat& seat;
  volatile u64* posts;
  i64 stride;

  KF_DEVICE void post(u32 entry, const float (&totals)[LINES]) const {
    if (!seat.writes || seat.member != 0) return;
    unrolled<LINES>([&](int l) { posts[entry * stride + l] = POSTED | __float_as_uint(totals[l]); });
  }

  // Folds this member's share of the entries from `begin` to `end` into `totals`.
  KF_DEVICE void collect(u32 begin, u32 end, float (&totals)[LINES]) const {
    for (u32 entry = begin + seat.member; entry < end; entry += AXIS_THREADS) {
      u64 words[LINES];
      for (u64 flags = 0; flags == 0;) {
        flags = POSTED;
        unrolled<LINES>([&](int l) { flags &= words[l] = posts[entry * stride + l]; });
      }
      unrolled<LINES>([&](int l) { totals[l] = merge_states(totals[l], __uint_as_float(words[l])); });
    }
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks_per_sm(BLOCK_THREADS, REGISTERS))
    scan_chain(TENSOR_PARAMETERS, u64* posts, u32 blocks, u32 tiles, u32 group) {
  const Tensors t = TENSORS;
  const Seat seat = find_seat(t, blockIdx.x % blocks, false);
  const u32 number = blockIdx.x / blocks;
  const i64 entries = tiles + (tiles + group - 1) / group;
  const Board board{seat, posts + seat.outer * entries * t.inner + seat.inner, t.inner};

  Tile tile{seat, static_cast<Index>(number)};
  float earlier[LINES];
  tile.read(t);
  tile.scan(earlier);
  board.post(number, tile.total);

  float prefix[LINES];
  for (float& value : prefix) value = empty_state();
  board.collect(number - number % group, number, prefix);
  if (number % group == group - 1) {
    float totals[LINES];
    unrolled<LINES>([&](int l) { totals[l] = prefix[l]; });
    merge_in_team(seat, totals, [](float a, float b) { return merge_states(a, b); });
    unrolled<LINES>([&](int l) { totals[l] = merge_states(totals[l], tile.total[l]); });
    board.post(tiles + number / group, totals);
  }
  board.collect(tiles, tiles + number / group, prefix);
  merge_in_team(seat, prefix, [](float a, float b) { return merge_states(a, b); });
  unrolled<LINES>([&](int l) { earlier[l] = merge_states(prefix[l], earlier[l]); });
  tile.write(t, earlier);
}
