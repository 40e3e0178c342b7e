// A 7x7 depthwise convolution with zero padding, as in ConvNeXt, on NCHW images. One thread to an output.
//kf tune BLOCK_X = 32, 8, 16, 64
//kf tune BLOCK_Y = 8, 2, 4, 14, 28
//kf require 64 <= BLOCK_X * BLOCK_Y <= 1024
//kf launch depthwise(images, filters, bias, result, C, H, W)
//kf   grid(cdiv(W, BLOCK_X), cdiv(H, BLOCK_Y), B * C) block(BLOCK_X, BLOCK_Y)

constexpr int taps = 7;

__global__ void depthwise(const float* __restrict__ images, const float* __restrict__ filters,
                          const float* __restrict__ bias, float* __restrict__ result, int channels, int height,
                          int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  const int channel = blockIdx.z % channels;
  const size_t plane = (size_t)blockIdx.z * height * width;
  const float* filter = filters + channel * taps * taps;
  float sum = bias[channel];
#pragma unroll
  for (int i = 0; i < taps; ++i) {
#pragma unroll
    for (int j = 0; j < taps; ++j) {
      const int row = y + i - taps / 2, column = x + j - taps / 2;
      if (row >= 0 && row < height && column >= 0 && column < width) {
        sum += filter[i * taps + j] * images[plane + row * width + column];
      }
    }
  }
  result[plane + y * width + x] = sum;
}
