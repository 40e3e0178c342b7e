// Attention with mma.sync, for sm_80 and later. A block takes one tile, and each warp STRIPS strips of 16
// queries. Values arrive while the scores are computed, and the next keys while the values are weighted.

//kf tune WARPS = 4, 1, 2, 8
//kf tune STRIPS = 1, 2
//kf tune KEYS = 64, 32, 128
//kf tune SPLITS = 1, 2, 3, 4, 6, 8, 12, 16, 32

//kf let HEAD = cdiv(D, 32) * 32
//kf let TILE_ROWS = 16 * STRIPS * WARPS
//kf let SHARED_BYTES = (TILE_ROWS + 2 * KEYS) * (2 * HEAD + 16)
//kf require SHARED_BYTES <= MAX_SHARED
//kf require STRIPS * (HEAD + KEYS) // 2 <= 192
#include "ampere.cuh"
#include "attention_output.cuh"

//kf launch attend(q, k, v, {o, parts, part_totals}, {SLABS, SLAB_ROWS, H // HKV // STACKED, NQ, NK, D, SPLITS, f32(SCALE * 1.4426950408889634)})
//kf   grid(TILES) block(32 * WARPS) shared(SHARED_BYTES)
//kf launch merge_parts({o, parts, part_totals}, SPLITS) grid(B * H * NQ) block(D) when(SPLIT_KEYS)

// The padding spreads the eight rows of a matrix over all banks.
constexpr int row_bytes = 2 * HEAD + 16;

// Starts copying rows [first, first + Rows) of a matrix, with zeros past its edges.
template <int Rows>
KF_DEVICE void copy_rows(u32 to, const ELEMENT* matrix, int first, int rows, int columns) {
  // Four threads share a row, so a thread's pieces lie at constant distances.
  const int own_row = threadIdx.x / 4;
  const int own_column = threadIdx.x % 4 * 8;
  const ELEMENT* from = matrix + i64{first + own_row} * columns + own_column;
  to += own_row * row_bytes + own_column * 2;
#pragma unroll
  for (int row = 0; row < Rows; row += 8 * WARPS) {
    if (Rows < 8 * WARPS && own_row >= Rows) break;
#pragma unroll
    for (int column = 0; column < HEAD; column += 32) {
      const bool inside = first + own_row + row < rows && own_column + column < columns;
      copy_async(to + row * row_bytes + column * 2, inside ? from + row * columns + column : matrix, inside);
    }
  }
  copy_async_commit();
}

KF_DEVICE void finish_copies() {
  copy_async_wait<0>();
  __syncthreads();
}

KF_DEVICE void compute_scores(Scores (&scores)[STRIPS], u32 queries, u32 keys) {
  const int lane = threadIdx.x % 32;
  queries += lane % 16 * row_bytes + lane / 16 * 16;
  keys += (lane / 16 * 8 + lane % 8) * row_bytes + lane / 8 % 2 * 16;
#pragma unroll
  for (int step = 0; step < HEAD / 16; ++step) {
    u32 a[STRIPS][4];
#pragma unroll
    for (int strip = 0; strip < STRIPS; ++strip) {
      load_matrices(a[strip], queries + strip * 16 * row_bytes + step * 32);
    }
#pragma unroll
    for (int key = 0; key < KEYS; key += 16) {
      u32 b[4];
      load_matrices(b, keys + key * row_bytes + step * 32);
#pragma unroll
      for (int strip = 0; strip < STRIPS; ++strip) {
        warp_mma<ELEMENT>(scores[strip] + key / 2, a[strip], b[0], b[1]);
        warp_mma<ELEMENT>(scores[strip] + key / 2 + 4, a[strip], b[2], b[3]);
      }
    }
  }
}

KF_DEVICE void add_values(Output (&output)[STRIPS], const Weights (&weights)[STRIPS], u32 values) {
  const int lane = threadIdx.x % 32;
  values += lane % 16 * row_bytes + lane / 16 * 16;
#pragma unroll
  for (int step = 0; step < KEYS / 16; ++step) {
#pragma unroll
    for (int column = 0; column < HEAD; column += 16) {
      u32 b[4];
      load_matrices<true>(b, values + step * 16 * row_bytes + column * 2);
#pragma unroll
      for (int strip = 0; strip < STRIPS; ++strip) {
        warp_mma<ELEMENT>(output[strip] + column / 2, weights[strip] + 4 * step, b[0], b[1]);
        warp_mma<ELEMENT>(output[strip] + column / 2 + 4, weights[strip] + 4 * step, b[2], b[3]);
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    attend(const ELEMENT* q, const ELEMENT* k, const ELEMENT* v, const Outputs outputs,
           const Problem problem) {
  extern __shared__ uint4 shared[];
  const u32 queries = __cvta_generic_to_shared(shared);
  const u32 keys = queries + TILE_ROWS * row_bytes;
  const u32 values = keys + KEYS * row_bytes;

  Tile tile = tile_at<TileOrder::by_slab>(problem, blockIdx.x);
  const int columns = problem.head_size;
  const i64 key_head = i64{tile.slab / problem.slabs_per_key_head} * problem.keys * columns;
  const int warp_row = threadIdx.x / 32 * 16 * STRIPS;
  copy_rows<TILE_ROWS>(queries, q + i64{tile.slab} * problem.slab_rows * columns, tile.row, problem.slab_rows,
                       columns);
  copy_rows<KEYS>(keys, k + key_head, tile.key, problem.keys, columns);

  KeyMask masks[STRIPS];
  RunningSoftmax softmax[STRIPS];
  Output output[STRIPS] = {};
#pragma unroll
  for (int strip = 0; strip < STRIPS; ++strip) masks[strip].aim(problem, tile.row + warp_row + 16 * strip);

  for (; tile.key < tile.end_key; tile.key += KEYS) {
    finish_copies();
    copy_rows<KEYS>(values, v + key_head, tile.key, problem.keys, columns);
    Scores scores[STRIPS] = {};
    compute_scores(scores, queries + warp_row * row_bytes, keys);
    finish_copies();
    if (tile.key + KEYS < tile.end_key) {
      copy_rows<KEYS>(keys, k + key_head, tile.key + KEYS, problem.keys, columns);
    }
    Weights weights[STRIPS];
#pragma unroll
    for (int strip = 0; strip < STRIPS; ++strip) {
      masks[strip].apply(scores[strip], tile.key);
      softmax[strip].absorb(scores[strip], weights[strip], output[strip], problem.scale);
    }
    add_values(output, weights, values);
  }
  copy_async_wait<0>();  // A split that was left with no keys has not waited yet.
#pragma unroll
  for (int strip = 0; strip < STRIPS; ++strip) {
    store_rows(outputs, problem, tile, tile.row + warp_row + 16 * strip, output[strip], softmax[strip]);
  }
}
