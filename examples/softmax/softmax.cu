// Softmax over each row, one block to a row.
//kf tune BLOCK = 256, 32, 64, 96, 128, 192, 384, 512, 768, 1024
//kf tune VEC = 1, 2, 4
//kf tune UNROLL = 1, 2, 4, 8
//kf tune ONLINE = 0, 1
//kf tune KEEP_ROW = 0, 1
//kf require N % VEC == 0
//kf require not KEEP_ROW or N * 4 <= 32768
//kf launch softmax<VEC>(x, y, N, scale) grid(M) block(BLOCK) shared(KEEP_ROW * N * 4)

#define BLOCK 256
#define UNROLL 1
#define ONLINE 0    // Find the maximum and the sum in one pass.
#define KEEP_ROW 0  // Read the row from global memory once, and from shared memory after that.

template <int WIDTH>
struct alignas(4 * WIDTH) Pack {
  float values[WIDTH];
};

template <typename Combine>
__device__ float reduce_block(float value, Combine combine) {
  __shared__ float of_warp[BLOCK / 32];
  for (int distance = 16; distance > 0; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < BLOCK / 32; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

template <int WIDTH>
__global__ void softmax(const float* __restrict__ x, float* __restrict__ y, int columns, float scale) {
  extern __shared__ float4 shared_row[];
  const int packs = columns / WIDTH;
  const auto* input = reinterpret_cast<const Pack<WIDTH>*>(x) + (size_t)blockIdx.x * packs;
  auto* output = reinterpret_cast<Pack<WIDTH>*>(y) + (size_t)blockIdx.x * packs;
  auto* kept = reinterpret_cast<Pack<WIDTH>*>(shared_row);
  const Pack<WIDTH>* again = KEEP_ROW ? kept : input;

  float own_largest = -3.4e38f, sum = 0;
#pragma unroll UNROLL
  for (int i = threadIdx.x; i < packs; i += BLOCK) {
    const Pack<WIDTH> pack = input[i];
    if (KEEP_ROW) kept[i] = pack;
    const float before = own_largest;
    for (float value : pack.values) own_largest = fmaxf(own_largest, value * scale);
    if (ONLINE) {
      sum *= expf(before - own_largest);
      for (float value : pack.values) sum += expf(value * scale - own_largest);
    }
  }
  const float largest = reduce_block(own_largest, [](float a, float b) { return fmaxf(a, b); });

  if (ONLINE) {
    sum *= expf(own_largest - largest);
  } else {
#pragma unroll UNROLL
    for (int i = threadIdx.x; i < packs; i += BLOCK) {
      const Pack<WIDTH> pack = again[i];
      for (float value : pack.values) sum += expf(value * scale - largest);
    }
  }
  const float inverse = 1 / reduce_block(sum, [](float a, float b) { return a + b; });

#pragma unroll UNROLL
  for (int i = threadIdx.x; i < packs; i += BLOCK) {
    Pack<WIDTH> pack = again[i];
    for (float& value : pack.values) value = expf(value * scale - largest) * inverse;
    output[i] = pack;
  }
}
