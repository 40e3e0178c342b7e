// Scans one tile of a team's lines. Each layer of the team takes a stretch of the tile, so the layers meet
// once.
#pragma once
//kf let CLUSTER_BLOCKS = 1
#include "memory_team.cuh"

//kf tune THREAD_VECTORS = 4, 1, 2, 8, 16
//kf require THREAD_VECTORS * KF_VECTOR <= 64 and kf_block * THREAD_VECTORS * KF_VECTOR <= 32768

constexpr int TILE_VECTORS = AXIS_THREADS * THREAD_VECTORS;
constexpr int REGISTERS = 28 + THREAD_VECTORS * KF_VECTOR + LINES * 4;

struct Tile {
  const Seat& seat;
  Index number;
  float values[THREAD_VECTORS][KF_VECTOR];
  float total[LINES];

  // These count in the direction of the scan.
  KF_DEVICE Index vector(int i) const {
    return number * TILE_VECTORS + (seat.member / LAYER_MEMBERS * THREAD_VECTORS + i) * LAYER_MEMBERS +
           seat.member % LAYER_MEMBERS;
  }
  KF_DEVICE Place place(int i) const {
    return seat.vector(REVERSE ? seat.vectors - 1 - vector(i) : vector(i));
  }
  KF_DEVICE float& value(int i, int e) { return values[i][REVERSE && ALONG_ROWS ? KF_VECTOR - 1 - e : e]; }

  // What lies past the line's end reaches nothing that is written, so any value will do there.
  KF_DEVICE void read(const Tensors& t) {
    Before<KF_VECTOR> loaded[THREAD_VECTORS] = {};
    unrolled<THREAD_VECTORS>([&](int i) {
      if (vector(i) < seat.vectors) loaded[i].load(t, place(i));
    });
    unrolled<THREAD_VECTORS>([&](int i) { compute_before(t, loaded[i], values[i]); });
  }

  // Scans vector i of line l across the layer, starting from total[l], which it advances.
  KF_DEVICE void scan_in_layer(int i, int l) {
    float sum = empty_state();
    unrolled<VECTOR_POSITIONS>([&](int p) {
      const float next = p == 0 ? value(i, l) : merge_states(sum, value(i, l + p));
      value(i, l + p) = EXCLUSIVE ? sum : next;
      sum = next;
    });
    float earlier = total[l];
    if constexpr (LAYER_MEMBERS > 1) {
      constexpr int lanes = LAYER_MEMBERS * SIDE_THREADS;
      const int member = seat.member % LAYER_MEMBERS;
#pragma unroll
      for (int step = 1; step < LAYER_MEMBERS; step *= 2) {
        const float other = __shfl_up_sync(WHOLE_WARP, sum, step * SIDE_THREADS, lanes);
        if (member >= step) sum = merge_states(other, sum);
      }
      const float previous = __shfl_up_sync(WHOLE_WARP, sum, SIDE_THREADS, lanes);
      if (member > 0) earlier = merge_states(earlier, previous);
      sum = __shfl_sync(WHOLE_WARP, sum, lanes - SIDE_THREADS + seat.side, lanes);
    }
    unrolled<VECTOR_POSITIONS>([&](int p) { value(i, l + p) = merge_states(earlier, value(i, l + p)); });
    total[l] = merge_states(total[l], sum);
  }

  // Leaves the tile's totals in `total`, and in `earlier` the fold of the layers before this thread's.
  KF_DEVICE void scan(float (&earlier)[LINES]) {
    unrolled<LINES>([&](int l) {
      earlier[l] = total[l] = empty_state();
      unrolled<THREAD_VECTORS>([&](int i) { scan_in_layer(i, l); });
    });
    if constexpr (LAYERS > 1) {
      // Tiles alternate between two sets of slots, which saves a second barrier.
      __shared__ float both[2][TEAMS][LINES][LAYERS][SIDE_THREADS];
      auto& slots = both[number & 1][seat.team];
      const int layer = seat.member / LAYER_MEMBERS;
      if (seat.member % LAYER_MEMBERS == 0)
        unrolled<LINES>([&](int l) { slots[l][layer][seat.side] = total[l]; });
      __syncthreads();
      unrolled<LINES>([&](int l) {
        total[l] = slots[l][0][seat.side];
#pragma unroll
        for (int other = 1; other < LAYERS; ++other) {
          if (other == layer) earlier[l] = total[l];
          total[l] = merge_states(total[l], slots[l][other][seat.side]);
        }
      });
    }
  }

  KF_DEVICE void write(const Tensors& t, const float (&earlier)[LINES]) {
    unrolled<THREAD_VECTORS>([&](int i) {
      if (!seat.writes || vector(i) >= seat.vectors) return;
      unrolled<KF_VECTOR>([&](int e) { values[i][e] = merge_states(earlier[e % LINES], values[i][e]); });
      write_after(t, place(i), values[i]);
    });
  }
};
