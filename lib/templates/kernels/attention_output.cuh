#pragma once
// Writes a warp's 16 rows of output, and merges the parts where several tiles divided a row's keys.
#include "attention_softmax.cuh"

//kf scratch parts f32[B * H * NQ * SPLITS * D if SPLIT_KEYS else 1]
//kf scratch part_totals f32[B * H * NQ * SPLITS * 2 if SPLIT_KEYS else 2]

struct Outputs {
  ELEMENT* o;
  float* parts;         // [row, split, column], not yet divided by the sum.
  float2* part_totals;  // [row, split]: the peak and the sum.
};

// An `if` would become a branch, which repeats the address arithmetic for every store.
KF_DEVICE void store_if(bool wanted, void* to, u32 low, u32 high) {
  asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v2.b32 [%1], {%2, %3};}" ::"r"(int{wanted}),
               "l"(__cvta_generic_to_global(to)), "r"(low), "r"(high));
}

// Neighbouring lanes trade words, so that each store fills whole 32-byte sectors.
KF_DEVICE void store_row(ELEMENT* row, int columns, const Output& output, int half, float factor) {
  const bool odd = threadIdx.x % 2 != 0;
  int own = (odd ? 8 : 0) + (threadIdx.x & 2) * 2;
  asm("" : "+r"(own));  // Once opaque, it is added to the address once, not merged into each column.
#pragma unroll
  for (int column = 0; column < HEAD; column += 16) {
    const int i = column / 2 + 2 * half;
    const u32 left = pack2<ELEMENT>(output[i] * factor, output[i + 1] * factor);
    const u32 right = pack2<ELEMENT>(output[i + 4] * factor, output[i + 5] * factor);
    const u32 traded = __shfl_xor_sync(whole_warp, odd ? left : right, 1);
    store_if(column < columns - own, row + own + column, odd ? traded : left, odd ? right : traded);
  }
}

KF_DEVICE void store_part(float* row, int columns, const Output& output, int half) {
#pragma unroll
  for (int column = 0; column < HEAD; column += 8) {
    const int i = column / 2 + 2 * half;
    store_if(column < columns, row + threadIdx.x % 4 * 2 + column, __float_as_uint(output[i]),
             __float_as_uint(output[i + 1]));
  }
}

KF_DEVICE void store_rows(const Outputs& to, const Problem& problem, const Tile& tile, int warp_row,
                          const Output& output, const RunningSoftmax& softmax) {
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int row = warp_row + threadIdx.x % 32 / 4 + 8 * half;
    const int columns = row < problem.slab_rows ? problem.head_size : 0;
    const i64 place = i64{tile.slab} * problem.slab_rows + row;
    const float sum = softmax.row_sum(half);
    if constexpr (SPLIT_KEYS) {
      const i64 part = place * problem.splits + tile.split;
      store_part(to.parts + part * problem.head_size, columns, output, half);
      if (columns != 0 && threadIdx.x % 4 == 0) to.part_totals[part] = {softmax.peak(half), sum};
    } else {
      store_row(to.o + place * problem.head_size, columns, output, half, quick_reciprocal(sum));
    }
  }
}

// One block for each row, one thread for each column.
extern "C" __global__ void merge_parts(Outputs outputs, int splits) {
  const i64 first = i64{blockIdx.x} * splits;
  float peak = RunningSoftmax::lowest;
  for (int split = 0; split < splits; ++split) peak = fmaxf(peak, outputs.part_totals[first + split].x);
  float sum = 0;
  float value = 0;
#pragma unroll 8
  for (int split = 0; split < splits; ++split) {
    const float2 totals = outputs.part_totals[first + split];
    const float factor = quick_exp2(totals.x - peak);
    sum += factor * totals.y;
    value += factor * outputs.parts[(first + split) * blockDim.x + threadIdx.x];
  }
  outputs.o[i64{blockIdx.x} * blockDim.x + threadIdx.x] = from_float<ELEMENT>(value / sum);
}
