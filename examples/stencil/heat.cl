// One step of the heat equation on the interior of a grid. Each work-item walks down ROWS cells.
//kf tune BLOCK_X = 8, 32, 64, 256
//kf tune BLOCK_Y = 8, 1, 2, 4
//kf tune ROWS = 1, 2, 4, 8
//kf require BLOCK_X * BLOCK_Y <= MAX_THREADS
//kf launch heat(now, next, H, W, rate) grid(cdiv(W - 2, BLOCK_X), cdiv(H - 2, BLOCK_Y * ROWS)) block(BLOCK_X, BLOCK_Y)

#define ROWS 1

__kernel void heat(__global const float* restrict now, __global float* restrict next, int height, int width, float rate) {
  const int x = 1 + get_global_id(0);
  for (int step = 0; step < ROWS; ++step) {
    const int y = 1 + get_global_id(1) * ROWS + step;
    if (x >= width - 1 || y >= height - 1) return;
    const int at = y * width + x;
    next[at] = now[at] + rate * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width] - 4 * now[at]);
  }
}
