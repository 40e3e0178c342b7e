//kf launch invert(image, negative, W) grid(H) block(256)

__global__ void invert(const unsigned char* image, unsigned char* negative, int width) {
  const long long start = static_cast<long long>(blockIdx.x) * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) negative[start + i] = 255 - image[start + i];
}
