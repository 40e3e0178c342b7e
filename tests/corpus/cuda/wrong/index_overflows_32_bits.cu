// Keeps a row's offset in an int, which overflows only in images of more than 2^31 pixels.
// task: invert
// verdict: fault
// reason: illegal memory access ... H=50000 W=50000
//kf launch invert(image, negative, W) grid(H) block(256)

__global__ void invert(const unsigned char* image, unsigned char* negative, int width) {
  const int start = blockIdx.x * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) negative[start + i] = 255 - image[start + i];
}
