#pragma once
// Writes 16-bit results through shared memory, so that they reach c in whole rows. Each warp works alone, on
// panels of 16 rows and 64 columns, and has STORE_BUFFERS of them in flight.
#include "gemm_output.cuh"
#include "hopper.cuh"

#if ELEMENT_BYTES == 2
constexpr int panels_across = divide_up(TILE_N, 64);

class PanelStore {
 public:
  static constexpr int panel_bytes = 16 * 128;
  using Panel = u32[16];

  KF_DEVICE PanelStore(const Output& output, const TensorMap& map, u8* buffers)
      : output_(output), map_(map), buffers_(buffers) {}

  // Panel `index` of a band whose first column is `left`.
  KF_DEVICE void pack(Panel& panel, const float (&sums)[TILE_N / 2], int index, int left) const {
#pragma unroll
    for (int word = 0; word < columns(index) / 4; ++word) {
      const int column = left + 64 * index + word / 2 * 8 + lane_index() % 4 * 2;
      const float2 pair =
          output_.finish(sums[32 * index + 2 * word], sums[32 * index + 2 * word + 1], column);
      panel[word] = pack2<Element>(pair.x, pair.y);
    }
  }

  KF_DEVICE void store(const Panel& panel, int index, int matrix, int top, int left) {
    u8* buffer = buffers_ + stored_++ % STORE_BUFFERS * panel_bytes;
    if (TMA_STORE) tma_store_wait<STORE_BUFFERS - 1>();
    __syncwarp();
#pragma unroll
    for (int i = 0; i < columns(index) / 16; ++i) {
      const u32 offset = swizzled<128>(lane_index() % 16 * 128 + lane_index() / 16 * 16) ^ (32 * i);
      store_matrices(shared_address(buffer) + offset, panel[4 * i], panel[4 * i + 1], panel[4 * i + 2],
                     panel[4 * i + 3]);
    }
    // The map's box would spill from a narrow last panel into the next tile.
    const bool by_tma = TMA_STORE && columns(index) == 64;
    if (by_tma) fence_async_shared();
    __syncwarp();
    if (!by_tma) {
      copy_out(buffer, columns(index), matrix, top, left + 64 * index);
    } else if (elect_one()) {
      tma_store_3d(map_, shared_address(buffer), left + 64 * index, top, matrix,
                   EVICT_C ? evict_first : evict_normal);
    }
    if (TMA_STORE) tma_store_commit();
  }

  // Shared memory must outlive the copies that read it.
  KF_DEVICE void drain() const {
    if (TMA_STORE) tma_store_wait<0>();
  }

 private:
  struct alignas(2 * C_VECTOR) Piece {
    u8 bytes[2 * C_VECTOR];
  };

  static KF_DEVICE int columns(int index) { return index < TILE_N / 64 ? 64 : TILE_N % 64; }

  KF_DEVICE void copy_out(const u8* buffer, int columns, int matrix, int top, int left) const {
    constexpr int lanes_across = C_VECTOR == 8 ? 8 : 32;
    constexpr int rows_at_once = 32 / lanes_across;
    const int first_row = lane_index() / lanes_across;
#pragma unroll
    for (int pass = 0; pass < 64 / C_VECTOR / lanes_across; ++pass) {
      const int column = (pass * lanes_across + lane_index() % lanes_across) * C_VECTOR;
      const int rows = column < min(columns, output_.n - left) ? output_.m - top - first_row : 0;
      Element* to = output_.c + output_.offset(matrix, top + first_row, left + column);
#pragma unroll 4
      for (int row = 0; row < 16; row += rows_at_once, to += i64{rows_at_once} * output_.n) {
        const Piece piece =
            *reinterpret_cast<const Piece*>(buffer + swizzled<128>((first_row + row) * 128 + 2 * column));
        if (row < rows) *reinterpret_cast<Piece*>(to) = piece;
      }
    }
  }

  const Output& output_;
  const TensorMap& map_;
  u8* buffers_;
  u32 stored_ = 0;
};
#endif
