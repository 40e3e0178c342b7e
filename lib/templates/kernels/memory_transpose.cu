// Reads a tile in vectors that run along `inner`, and writes it in vectors that run along `along`.
#include "memory_stages.cuh"

//kf tune BLOCK_THREADS = 256, 128, 512, 1024
//kf tune READ_WIDTH = 64, 4, 8, 16, 32, 128, 256
//kf tune WRITE_WIDTH = 64, 4, 8, 16, 32, 128, 256
// Whether consecutive blocks write, rather than read, neighbouring memory.
//kf tune FOLLOW_OUTPUT = 1, 0
//kf let KF_READ_VECTOR = min(kf_inner_alignment, READ_WIDTH)
//kf let KF_WRITE_VECTOR = min(kf_along_alignment, WRITE_WIDTH)
//kf require BLOCK_THREADS * kf_widest <= READ_WIDTH * WRITE_WIDTH <= BLOCK_THREADS * 64
//kf let kf_shared = (READ_WIDTH + 1) * WRITE_WIDTH * 4
//kf require kf_shared <= MAX_SHARED
//kf let kf_blocks = kf_outer * cdiv(kf_inner, READ_WIDTH) * cdiv(kf_length, WRITE_WIDTH)
//kf launch transpose($TENSORS) grid(kf_blocks) block(BLOCK_THREADS) shared(kf_shared)

constexpr int TILE_ELEMENTS = READ_WIDTH * WRITE_WIDTH;
constexpr int REGISTERS =
    28 + sizeof(Before<KF_READ_VECTOR>) / 4 * (TILE_ELEMENTS / KF_READ_VECTOR / BLOCK_THREADS);

struct Cell {
  int row, column;
};

// The cell where the n-th vector starts, as the tile is read and as it is written.
KF_DEVICE Cell read_cell(u32 n) {
  return {static_cast<int>(n * KF_READ_VECTOR / READ_WIDTH),
          static_cast<int>(n * KF_READ_VECTOR % READ_WIDTH)};
}

KF_DEVICE Cell write_cell(u32 n) {
  return {static_cast<int>(n * KF_WRITE_VECTOR % WRITE_WIDTH),
          static_cast<int>(n * KF_WRITE_VECTOR / WRITE_WIDTH)};
}

// A warp's 32 threads reach 32 banks both ways: the row changes the bank, and so does each further 32 columns
// or rows, by as many rows or columns as the warp covers.
KF_DEVICE u32 byte_offset(u32 row, u32 column) {
  if (READ_WIDTH < 32) return (row * (READ_WIDTH + 1) + column) * 4;
  const u32 twist = row ^ column / 32 * (32 * KF_READ_VECTOR / READ_WIDTH) ^
                    row / 32 * (32 * KF_WRITE_VECTOR / WRITE_WIDTH);
  return (row * READ_WIDTH + (column ^ twist % 32)) * 4;
}

// The element at the sum of a thread's own cell and a constant step. The two share no bits, so their offsets
// are found apart, and most of the work is done once or by the compiler.
KF_DEVICE float& element(float* tile, Cell own, Cell step) {
  constexpr u32 twisted = READ_WIDTH < 32 ? 0 : 127;
  const u32 further = byte_offset(step.row, step.column);
  const u32 offset = (byte_offset(own.row, own.column) ^ (further & twisted)) + (further & ~twisted);
  return *reinterpret_cast<float*>(reinterpret_cast<char*>(tile) + offset);
}

KF_DEVICE Place tile_corner(const Tensors& t) {
  const u32 across = divide_up(t.inner, READ_WIDTH);
  const u32 down = divide_up(t.length, WRITE_WIDTH);
  const u32 tile = blockIdx.x % (across * down);
  const Index row = FOLLOW_OUTPUT ? tile % down : tile / across;
  const Index column = FOLLOW_OUTPUT ? tile / down : tile % across;
  return {static_cast<Index>(blockIdx.x / (across * down)), row * WRITE_WIDTH, column * READ_WIDTH};
}

KF_DEVICE void read_tile(const Tensors& t, Place corner, float* tile) {
  constexpr int items = TILE_ELEMENTS / KF_READ_VECTOR / BLOCK_THREADS;
  const Cell own = read_cell(threadIdx.x);
  Before<KF_READ_VECTOR> loaded[items];
  unrolled<items>([&](int i) {
    // Past an edge, the last row or column is read again, which needs no branch.
    const Cell step = read_cell(i * BLOCK_THREADS);
    loaded[i].load(t, {corner.outer, min(corner.along + own.row + step.row, t.length - 1),
                       min(corner.inner + own.column + step.column, t.inner - KF_READ_VECTOR)});
  });
  unrolled<items>([&](int i) {
    const Cell step = read_cell(i * BLOCK_THREADS);
    unrolled<KF_READ_VECTOR>(
        [&](int e) { element(tile, own, {step.row, step.column + e}) = loaded[i].value(t, e); });
  });
}

KF_DEVICE void write_tile(const Tensors& t, Place corner, float* tile) {
  const Cell own = write_cell(threadIdx.x);
  unrolled<TILE_ELEMENTS / KF_WRITE_VECTOR / BLOCK_THREADS>([&](int i) {
    const Cell step = write_cell(i * BLOCK_THREADS);
    float values[KF_WRITE_VECTOR];
    unrolled<KF_WRITE_VECTOR>([&](int e) { values[e] = element(tile, own, {step.row + e, step.column}); });
    const Place at{corner.outer, corner.along + own.row + step.row, corner.inner + own.column + step.column};
    if (at.along < t.length && at.inner < t.inner) write_after(t, at, values);
  });
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks_per_sm(BLOCK_THREADS, REGISTERS))
    transpose(TENSOR_PARAMETERS) {
  extern __shared__ float tile[];
  const Tensors t = TENSORS;
  const Place corner = tile_corner(t);
  read_tile(t, corner, tile);
  __syncthreads();
  write_tile(t, corner, tile);
}
