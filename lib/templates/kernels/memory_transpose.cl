// Reads a square tile along `inner` and writes it along `along`.

//kf tune TILE_WIDTH = 32, 8, 16, 64
//kf tune BLOCK_ROWS = 8, 1, 2, 4
//kf require TILE_WIDTH * BLOCK_ROWS <= MAX_THREADS
//kf let kf_blocks = kf_outer * cdiv(kf_inner, TILE_WIDTH) * cdiv(kf_length, TILE_WIDTH)
//kf launch transpose($TENSORS) grid(kf_blocks) block(TILE_WIDTH, BLOCK_ROWS)

__kernel void transpose(TENSOR_PARAMETERS) {
  __local float tile[TILE_WIDTH][TILE_WIDTH + 1];  // The extra column spreads a column over the banks.
  const Tensors t = TENSORS;
  const Index block = get_group_id(0);
  const Index across = divide_up(t.inner, TILE_WIDTH);
  const Index down = divide_up(t.length, TILE_WIDTH);
  const Place corner = {block / down / across, block % down * TILE_WIDTH, block / down % across * TILE_WIDTH};
  const int x = get_local_id(0);
  for (int y = get_local_id(1); y < TILE_WIDTH; y += BLOCK_ROWS) {
    const Place at = {corner.outer, corner.along + y, corner.inner + x};
    if (at.along < t.length && at.inner < t.inner) tile[y][x] = read_value(t, at);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int y = get_local_id(1); y < TILE_WIDTH; y += BLOCK_ROWS) {
    const Place at = {corner.outer, corner.along + x, corner.inner + y};
    if (at.along < t.length && at.inner < t.inner) write_value(t, at, tile[x][y]);
  }
}
