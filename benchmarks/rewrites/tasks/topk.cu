// The K largest scores of each row with their places, largest first; of equal scores, the earlier comes first.
// One block to a row. Each pass finds the best score that ranks after the last pass's.
//kf tune BLOCK = 256, 64, 128, 512, 1024
//kf tune UNROLL = 1, 4, 8
//kf launch topk(scores, best, places, N, K) grid(M) block(BLOCK)

struct Pick {
  float score;
  int place;
};

__device__ bool ranks_before(Pick a, Pick b) {
  return a.score > b.score || (a.score == b.score && a.place < b.place);
}

__global__ void topk(const float* __restrict__ scores, float* __restrict__ best, int* __restrict__ places,
                     int columns, int k) {
  __shared__ Pick of_warp[BLOCK / 32];
  const float* row = scores + (size_t)blockIdx.x * columns;
  const float infinity = __int_as_float(0x7f800000);
  Pick last = {infinity, -1};
  for (int rank = 0; rank < k; ++rank) {
    Pick own = {-infinity, columns};
#pragma unroll UNROLL
    for (int i = threadIdx.x; i < columns; i += BLOCK) {
      const Pick pick = {row[i], i};
      if (ranks_before(last, pick) && ranks_before(pick, own)) own = pick;
    }
    for (int distance = 16; distance > 0; distance /= 2) {
      const Pick other = {__shfl_xor_sync(~0u, own.score, distance), __shfl_xor_sync(~0u, own.place, distance)};
      if (ranks_before(other, own)) own = other;
    }
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = own;
    __syncthreads();
    last = of_warp[0];
    for (int warp = 1; warp < BLOCK / 32; ++warp) {
      if (ranks_before(of_warp[warp], last)) last = of_warp[warp];
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      best[blockIdx.x * k + rank] = last.score;
      places[blockIdx.x * k + rank] = last.place;
    }
  }
}
