//kf launch blur(image, blurred, W) grid(W - 2, H - 2) block(1)

__kernel void blur(__global const float* image, __global float* blurred, int width) {
  const int at = (get_global_id(1) + 1) * width + get_global_id(0) + 1;
  float sum = 0;
  for (int tap = 0; tap < 9; ++tap) sum += image[at + (tap / 3 - 1) * width + tap % 3 - 1];
  blurred[at] = sum / 9;
}
