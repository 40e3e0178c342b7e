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

// A warp's stores of fragments: 16 x 8 sums, four to a lane, as the tensor cores leave them. If `Swapped`,
// the fragments are those of the transpose of c.
template <bool Swapped = false>
class FragmentOutput {
 public:
  KF_DEVICE FragmentOutput(const Output& output, int layer, int top, int left)
      : thread_(output, layer, top + (Swapped ? lane_index() % 4 * 2 : lane_index() / 4),
                left + (Swapped ? lane_index() / 4 : lane_index() % 4 * 2)) {}

  // The fragment `down` rows and `across` columns from the corner.
  KF_DEVICE void store(float4 sums, int down, int across) const {
    if constexpr (Swapped) {
      thread_.store(sums.x, across, down);
      thread_.store(sums.y, across + 1, down);
      thread_.store(sums.z, across, down + 8);
      thread_.store(sums.w, across + 1, down + 8);
    } else {
      thread_.store(sums.x, sums.y, down, across);
      thread_.store(sums.z, sums.w, down + 8, across);
    }
  }

 private:
  ThreadOutput thread_;
};

// Fragment `index` of an array of sums.
KF_DEVICE float4 fragment_of(const float* sums, int index) {
  return {sums[4 * index], sums[4 * index + 1], sums[4 * index + 2], sums[4 * index + 3]};
}

KF_DEVICE float4 operator+(float4 left, float4 right) {
  return {left.x + right.x, left.y + right.y, left.z + right.z, left.w + right.w};
}
