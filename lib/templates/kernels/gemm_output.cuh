#pragma once
#include "gemm_problem.h"
#include "prelude.cuh"

using Element = $type;

__host__ __device__ constexpr int divide_up(int count, int unit) {
  return (count + unit - 1) / unit;
}

KF_DEVICE int lane_index() {
  return threadIdx.x % 32;
}

// Lets the next launch, if it is marked `overlap`, start up while this one runs.
KF_DEVICE void start_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KF_DEVICE void await_previous_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Turns sums into elements of c. With PARTS > 1, K is shared among blocks that cannot see each other: each
// leaves its sums in a layer of `parts`, and gemm_sum_parts finishes them.
struct Output {
  Element* c;
  float* parts;
  const Element* bias;
  int m, n;

  // Called by a whole warp well before the sums are ready, so that nobody waits for memory at the end.
  KF_DEVICE void prefetch_bias(int first_column, int columns) const {
    const int column = first_column + min(lane_index() * (32 / ELEMENT_BYTES), columns - 1);
    if (HAS_BIAS && column < n) asm volatile("prefetch.global.L1 [%0];" ::"l"(bias + column));
  }

  static KF_DEVICE float activate(float x) { return $activation; }

  // Columns beyond the edge are allowed, and give values that nobody stores.
  KF_DEVICE float finish(float sum, int column) const {
    return activate(HAS_BIAS ? sum + to_float(bias[min(column, n - 1)]) : sum);
  }

  // For an even column and the next.
  KF_DEVICE float2 finish(float left, float right, int column) const {
#if HAS_BIAS && ELEMENT_BYTES == 2 && C_VECTOR > 1
    const float2 pair = unpack2<Element>(__ldg(reinterpret_cast<const u32*>(bias + min(column, n - 2))));
    return {activate(left + pair.x), activate(right + pair.y)};
#else
    return {finish(left, column), finish(right, column + 1)};
#endif
  }

  KF_DEVICE float4 finish(float4 sums, int column) const {
    const float2 low = finish(sums.x, sums.y, column);
    const float2 high = finish(sums.z, sums.w, column + 2);
    return {low.x, low.y, high.x, high.y};
  }

  // `layer` is matrix * PARTS + part.
  KF_DEVICE i64 offset(int layer, int row, int column) const { return (i64{layer} * m + row) * n + column; }
};

// Predicated, since a branch around each of a thread's many stores would keep them from overlapping.
#define KF_STORE_IF(type, values) \
  "{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global." type " [%1], " values ";}"

template <typename T>
KF_DEVICE void store_if(bool inside, T* to, float value) {
  if constexpr (sizeof(T) == 4) {
    asm volatile(KF_STORE_IF("f32", "%2")::"r"(int{inside}), "l"(to), "f"(value));
  } else {
    asm volatile(KF_STORE_IF("b16", "%2")::"r"(int{inside}), "l"(to), "h"(from_float<T>(value).bits));
  }
}

template <typename T>
KF_DEVICE void store_if(bool inside, T* to, float2 pair) {
  if constexpr (sizeof(T) == 4) {
    asm volatile(KF_STORE_IF("v2.f32", "{%2, %3}")::"r"(int{inside}), "l"(to), "f"(pair.x), "f"(pair.y));
  } else {
    asm volatile(KF_STORE_IF("b32", "%2")::"r"(int{inside}), "l"(to), "r"(pack2<T>(pair.x, pair.y)));
  }
}

template <typename T>
KF_DEVICE void store_if(bool inside, T* to, float4 four) {
  if constexpr (sizeof(T) == 4) {
    asm volatile(KF_STORE_IF("v4.f32", "{%2, %3, %4, %5}")::"r"(int{inside}), "l"(to), "f"(four.x),
                 "f"(four.y), "f"(four.z), "f"(four.w));
  } else {
    asm volatile(KF_STORE_IF("v2.b32", "{%2, %3}")::"r"(int{inside}), "l"(to), "r"(pack2<T>(four.x, four.y)),
                 "r"(pack2<T>(four.z, four.w)));
  }
}

// One thread's stores, by rows (y) and columns (x) from its first result.
class ThreadOutput {
 public:
  KF_DEVICE ThreadOutput(const Output& output, int layer, int row, int column)
      : output_(output), rows_(output.m - row), columns_(output.n - column), column_(column) {
#if PARTS > 1
    first_ = output.parts + output.offset(layer, row, column);
#else
    first_ = output.c + output.offset(layer, row, column);
#endif
    // Keeps this arithmetic here, where the caller has time for it, rather than beside the first store.
    asm volatile("" : "+l"(first_), "+r"(rows_), "+r"(columns_));
  }

  KF_DEVICE void store(float sum, int y, int x) const {
    store_if(y < rows_ && x < columns_, at(y, x), PARTS > 1 ? sum : output_.finish(sum, column_ + x));
  }

  // For an even column and the next.
  KF_DEVICE void store(float left, float right, int y, int x) const {
    if (C_VECTOR == 1) {
      store(left, y, x);
      store(right, y, x + 1);
    } else {
      store_if(y < rows_ && x < columns_, at(y, x),
               PARTS > 1 ? float2{left, right} : output_.finish(left, right, column_ + x));
    }
  }

  // For four columns, if c's rows are aligned.
  KF_DEVICE void store(float4 sums, int y, int x) const {
    store_if(y < rows_ && x < columns_, at(y, x), PARTS > 1 ? sums : output_.finish(sums, column_ + x));
  }

 private:
#if PARTS > 1
  using Stored = float;
#else
  using Stored = Element;
#endif

  KF_DEVICE Stored* at(u32 y, u32 x) const { return first_ + u64{y} * u32(output_.n) + x; }

  Output output_;
  Stored* first_;
  int rows_, columns_, column_;
};

// A warp's stores of the sums of tensor cores. Each strip of 16 x `Width` sums is cut into fragments of four
// sums a lane. If `Swapped`, the strips are those of the transpose of c.
template <int Width, bool Swapped = false>
class FragmentOutput {
 public:
  KF_DEVICE FragmentOutput(const Output& output, int layer, int top, int left)
      : thread_(output, layer, top + (Swapped ? lane_across() : lane_index() / 4),
                left + (Swapped ? lane_index() / 4 : lane_across())) {}

  // Fragment `index` of a strip. Called by the whole warp.
  static KF_DEVICE float4 fragment(const float* strip, int index) {
    if (!regrouped)
      return {strip[4 * index], strip[4 * index + 1], strip[4 * index + 2], strip[4 * index + 3]};
    const float* left = strip + index / 2 * 8 + index % 2 * 2;
    const float* right = left + 4;
    const bool odd = lane_index() % 2;
    const float x = __shfl_xor_sync(0xffffffff, odd ? left[0] : right[0], 1);
    const float y = __shfl_xor_sync(0xffffffff, odd ? left[1] : right[1], 1);
    return odd ? float4{x, y, right[0], right[1]} : float4{left[0], left[1], x, y};
  }

  // Fragment `index` of the strip that lies `down` rows from the corner.
  KF_DEVICE void store(float4 sums, u32 down, u32 index) const {
    if constexpr (Swapped) {
      thread_.store(sums.x, 8 * index, down);
      thread_.store(sums.y, 8 * index + 1, down);
      thread_.store(sums.z, 8 * index, down + 8);
      thread_.store(sums.w, 8 * index + 1, down + 8);
    } else if constexpr (regrouped) {
      thread_.store(sums, down + index % 2 * 8, index / 2 * 16);
    } else {
      thread_.store(sums.x, sums.y, down, 8 * index);
      thread_.store(sums.z, sums.w, down + 8, 8 * index);
    }
  }

  KF_DEVICE void store_strip(const float* strip, u32 down) const {
#pragma unroll
    for (int index = 0; index < Width / 8; ++index) store(fragment(strip, index), down, index);
  }

 private:
  // The tensor cores leave 16 x 8 sums, and a store costs by the row. Neighbouring
  // lanes then trade sums, to make fragments of 8 x 16.
  static constexpr bool regrouped = !Swapped && C_VECTOR >= 4 && Width % 16 == 0;

  static KF_DEVICE int lane_across() {
    return regrouped ? lane_index() % 2 * 8 + lane_index() / 2 % 2 * 4 : lane_index() % 4 * 2;
  }

  ThreadOutput thread_;
};

KF_DEVICE float4 operator+(float4 left, float4 right) {
  return {left.x + right.x, left.y + right.y, left.z + right.z, left.w + right.w};
}
