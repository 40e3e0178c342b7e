// Pooling and depthwise convolution, as CUDA or OpenCL C, over [outer, D, H, W, inner]. A tile is TILE_ROWS
// outputs above one another, which share the rows that their windows have in common. Neighbouring threads
// take neighbouring tiles, so the first-level cache serves what windows share sideways. The extents are
// compiled in: most bounds checks vanish, and each load is one instruction.

//kf tune BLOCK_THREADS = 256, 64, 128, 512
//kf tune TILE_ROWS = 1, 2, 4, 8, 16
//kf tune THREAD_TILES = 1, 2, 4, 8
//kf let KF_ROW_STEPS = KF_SIZE_H if TILE_ROWS == 1 else (TILE_ROWS - 1) * KF_STRIDE_H + (KF_SIZE_H - 1) * KF_DILATION_H + 1
//kf let kf_unrolls = KF_SIZE_D * KF_ROW_STEPS * KF_SIZE_W * THREAD_TILES <= 256
//kf let KF_UNROLL = 256 if kf_unrolls else 1
//kf let KF_UNROLL_ROW = 256 if kf_unrolls else 8
//kf require BLOCK_THREADS <= MAX_THREADS
//kf require TILE_ROWS * THREAD_TILES == 1 or (kf_unrolls and TILE_ROWS * THREAD_TILES <= 32)
//kf let KF_BANDS = cdiv(KF_OUT_H, TILE_ROWS)
//kf let kf_tiles = kf_outer * KF_OUT_D * KF_BANDS * KF_OUT_W * KF_INNER
//kf launch window($TENSORS) grid(cdiv(kf_tiles, BLOCK_THREADS * THREAD_TILES)) block(BLOCK_THREADS)

#ifdef __OPENCL_VERSION__
#define BLOCK_INDEX get_group_id(0)
#define THREAD_INDEX get_local_id(0)
#else
#define BLOCK_INDEX blockIdx.x
#define THREAD_INDEX threadIdx.x
#endif

#define NOTHING (IS_MAX ? -INFINITE : 0.0F)
// Where the last window along an axis ends, of those that some thread reads.
#define END(axis, windows)                                                                                   \
  (((i64)(windows) - 1) * KF_STRIDE_##axis - KF_PADDING_##axis + (KF_SIZE_##axis - 1) * KF_DILATION_##axis + \
   1)
#define HOLDS(axis, windows, place)                                  \
  ((KF_PADDING_##axis == 0 && END(axis, windows) <= KF_IN_##axis) || \
   (Unsigned)(place) < (Unsigned)KF_IN_##axis)
#define START(axis, window) ((window) * KF_STRIDE_##axis - KF_PADDING_##axis)
// How many of a window's elements count in its mean.
#define COUNTED(axis, window)                                            \
  (END(axis, KF_OUT_##axis) <= KF_IN_##axis + KF_PADDING_##axis &&       \
           (COUNTS_PADDING || KF_PADDING_##axis == 0)                    \
       ? KF_SIZE_##axis                                                  \
       : count_inside(START(axis, window), KF_SIZE_##axis, KF_IN_##axis, \
                      COUNTS_PADDING * KF_PADDING_##axis))

typedef struct {
  Place at;
  Index d, h, w;  // Of its first output.
} Tile;

FUNCTION int count_inside(Index start, int size, Index extent, int margin) {
  return min(start + size, extent + margin) - max(start, (Index)-margin);
}

FUNCTION float fold(float a, float b) {
#if !IS_MAX
  return a + b;
#elif __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a > b || a != a ? a : b;
#endif
}

FUNCTION Tile find_tile(Unsigned index) {
  Tile tile;
  tile.at.along = 0;
  tile.at.inner = index % KF_INNER, index /= KF_INNER;
  tile.w = index % KF_OUT_W, index /= KF_OUT_W;
  tile.h = index % KF_BANDS * TILE_ROWS, index /= KF_BANDS;
  tile.d = index % KF_OUT_D;
  tile.at.outer = index / KF_OUT_D;
  return tile;
}

// Which row of the window of the tile's `output` lies `down` rows below the tile's top; -1 if none does.
FUNCTION int window_row(int output, int down) {
  const int distance = down - output * KF_STRIDE_H;
  const bool is_hit = distance >= 0 && distance % KF_DILATION_H == 0 && distance / KF_DILATION_H < KF_SIZE_H;
  return is_hit ? distance / KF_DILATION_H : -1;
}

FUNCTION void fold_row(Tensors t, Tile tile, int layer, int down, float* totals) {
  const Index d = START(D, tile.d), h = START(H, tile.h), w = START(W, tile.w);
  const Index corner =
      (((tile.at.outer * KF_IN_D + d) * KF_IN_H + h) * KF_IN_W + w) * KF_INNER + tile.at.inner;
  const Index row = ((Index)layer * KF_DILATION_D * KF_IN_H + down) * KF_IN_W;
  const bool holds_row =
      HOLDS(D, KF_OUT_D, d + layer * KF_DILATION_D) && HOLDS(H, KF_BANDS * TILE_ROWS, h + down);
  float row_total = NOTHING;
#pragma unroll KF_UNROLL_ROW
  for (int column = 0; column < KF_SIZE_W; ++column) {
    const bool holds = holds_row && HOLDS(W, KF_OUT_W, w + column * KF_DILATION_W);
    const float x = holds ? load_x(t, corner, (row + column * KF_DILATION_W) * KF_INNER) : NOTHING;
    const float changed = before_value(t, tile.at, x);
    const float value = holds ? changed : NOTHING;
#if IS_WEIGHTED
    const Index filter = channel_of(t, tile.at) * (KF_SIZE_D * KF_SIZE_H * KF_SIZE_W);
#pragma unroll
    for (int output = 0; output < TILE_ROWS; ++output) {
      const int tap = (layer * KF_SIZE_H + window_row(output, down)) * KF_SIZE_W + column;
      if (window_row(output, down) >= 0) totals[output] += value * load_weight(t, filter, tap);
    }
#else
    row_total = column == 0 ? value : fold(row_total, value);
#endif
  }
#if !IS_WEIGHTED
#pragma unroll
  for (int output = 0; output < TILE_ROWS; ++output) {
    if (window_row(output, down) >= 0) totals[output] = fold(totals[output], row_total);
  }
#endif
}

FUNCTION void fold_tile(Tensors t, Tile tile, float* totals) {
#pragma unroll
  for (int output = 0; output < TILE_ROWS; ++output) totals[output] = NOTHING;
#pragma unroll KF_UNROLL
  for (int layer = 0; layer < KF_SIZE_D; ++layer) {
#pragma unroll KF_UNROLL
    for (int step = 0; step < KF_ROW_STEPS; ++step)
      fold_row(t, tile, layer, TILE_ROWS == 1 ? step * KF_DILATION_H : step, totals);
  }
}

FUNCTION void write_tile(Tensors t, Tile tile, const float* totals) {
  const Index corner =
      (((tile.at.outer * KF_OUT_D + tile.d) * KF_OUT_H + tile.h) * KF_OUT_W + tile.w) * KF_INNER +
      tile.at.inner;
#pragma unroll
  for (int output = 0; output < TILE_ROWS; ++output) {
    if (KF_OUT_H % TILE_ROWS != 0 && tile.h + output >= KF_OUT_H) continue;
    const float share =
        IS_MEAN ? 1.0F / (COUNTED(D, tile.d) * COUNTED(H, tile.h + output) * COUNTED(W, tile.w)) : 1.0F;
    write_value(t, tile.at, corner + (Index)output * KF_OUT_W * KF_INNER, totals[output] * share);
  }
}

#ifdef __OPENCL_VERSION__
__kernel void window(TENSOR_PARAMETERS) {
#else
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) window(TENSOR_PARAMETERS) {
#endif
  const Tensors t = TENSORS;
  const Index count = t.outer * KF_OUT_D * KF_BANDS * KF_OUT_W * KF_INNER;
  const Index first = (Index)BLOCK_INDEX * (BLOCK_THREADS * THREAD_TILES) + (Index)THREAD_INDEX;
  // Every load comes before the first store. A tile past the end shadows the last, and is not written.
  Tile tiles[THREAD_TILES];
  float totals[THREAD_TILES][TILE_ROWS];
#pragma unroll
  for (int i = 0; i < THREAD_TILES; ++i) {
    tiles[i] = find_tile(min(first + i * BLOCK_THREADS, count - 1));
    fold_tile(t, tiles[i], totals[i]);
  }
#pragma unroll
  for (int i = 0; i < THREAD_TILES; ++i) {
    if (first + i * BLOCK_THREADS < count) write_tile(t, tiles[i], totals[i]);
  }
}
