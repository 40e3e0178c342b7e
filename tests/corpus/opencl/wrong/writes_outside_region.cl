// Clears the border, which the task says must stay as it is.
// task: blur
// verdict: wrong
// reason: blurred[0, 0] lies outside the region to be written
//kf launch blur(image, blurred, H, W) grid(W, H) block(1)

__kernel void blur(__global const float* image, __global float* blurred, int height, int width) {
  const int x = get_global_id(0), y = get_global_id(1);
  const bool is_inside = x > 0 && y > 0 && x < width - 1 && y < height - 1;
  float sum = 0;
  for (int tap = 0; is_inside && tap < 9; ++tap) sum += image[(y + tap / 3 - 1) * width + x + tap % 3 - 1];
  blurred[y * width + x] = sum / 9;
}
