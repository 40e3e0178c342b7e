// Blurs along the rows into scratch, and then down the columns.
// task: blur
//kf scratch rows f32[H * W]
//kf launch average_three(image, rows, W, 0, 1) grid(W - 2, H) block(1)
//kf launch average_three(rows, blurred, W, 1, W) grid(W - 2, H - 2) block(1)

__kernel void average_three(__global const float* from, __global float* to, int width, int top, int step) {
  const int at = (top + get_global_id(1)) * width + get_global_id(0) + 1;
  to[at] = (from[at - step] + from[at] + from[at + step]) * (1.0f / 3);
}
