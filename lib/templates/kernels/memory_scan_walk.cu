// A scan in which one team walks each line, tile by tile. It needs enough lines to fill the device.
#include "memory_tile_scan.cuh"

//kf launch scan_walk($TENSORS) grid(kf_blocks) block(kf_block)

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks_per_sm(BLOCK_THREADS, REGISTERS))
    scan_walk(TENSOR_PARAMETERS) {
  const Tensors t = TENSORS;
  const Seat seat = find_seat(t, blockIdx.x, false);
  float carry[LINES];
  for (float& value : carry) value = empty_state();
#pragma unroll 1
  for (Index number = 0; number * TILE_VECTORS < seat.vectors; ++number) {
    Tile tile{seat, number};
    float earlier[LINES];
    tile.read(t);
    tile.scan(earlier);
    unrolled<LINES>([&](int l) {
      earlier[l] = merge_states(carry[l], earlier[l]);
      carry[l] = merge_states(carry[l], tile.total[l]);
    });
    tile.write(t, earlier);
  }
}
