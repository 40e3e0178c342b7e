#pragma once
// The running softmax of 16 queries, on a warp's matrix accumulators. wgmma and mma.sync lay these out alike:
// element i of lane l is in row l / 4 + 8 * (i / 2 % 2) and column 8 * (i / 4) + 2 * (l % 4) + i % 2.
// So a lane holds parts of two rows, its "halves".
#include "attention_tiles.cuh"

using Scores = float[KEYS / 2];
using Weights = u32[KEYS / 4];  // Pairs of 16-bit floats; four words are the A operand for 16 keys.
using Output = float[HEAD / 2];

constexpr u32 whole_warp = 0xffffffffU;

KF_DEVICE constexpr int half_of(int element) {
  return element / 2 % 2;
}

// Hides the keys that lie past the end, or in a query's future.
struct KeyMask {
  int seen[2];
  int seen_by_all;

  KF_DEVICE void aim(const Problem& problem, int warp_row) {
    const int row = warp_row + threadIdx.x % 32 / 4;
    seen[0] = problem.keys_seen_by(row);
    seen[1] = problem.keys_seen_by(row + 8);
    seen_by_all = CAUSAL ? __reduce_min_sync(whole_warp, min(seen[0], seen[1])) : problem.keys;
  }

  KF_DEVICE void apply(Scores& scores, int first_key) const {
    if (first_key + KEYS <= seen_by_all) return;
    const int first_own = first_key + threadIdx.x % 4 * 2;
    const int limit[2] = {seen[0] - first_own, seen[1] - first_own};
#pragma unroll
    for (int i = 0; i < KEYS / 2; ++i) {
      if (i / 4 * 8 + i % 2 >= limit[half_of(i)]) scores[i] = -infinity();
    }
  }
};

// Weights are 2^(score * scale - peak). Any peak gives the same result, provided that no weight overflows and
// one weight reaches 1. So the first keys set it, and it moves only if a later weight does overflow: most
// steps take no maximum and leave the output unscaled.
class RunningSoftmax {
 public:
  static constexpr float lowest = -3.4e38F;  // Finite, so that a row with no key in sight yields no NaN.

  KF_DEVICE void open(const Scores& scores, Weights& weights, float scale) {
    for (int half = 0; half < 2; ++half) peak_[half] = fmaxf(lowest, row_top(scores, half, scale));
    weigh(scores, weights, scale, sum_);
  }

  KF_DEVICE void absorb(const Scores& scores, Weights& weights, Output& output, float scale) {
    constexpr float largest_weight = 32768;  // Within f16's range.
    float added[2];
    weigh(scores, weights, scale, added);
    if (__builtin_expect(__any_sync(whole_warp, fmaxf(added[0], added[1]) > largest_weight), 0)) {
      raise_peak(scores, output, scale);
      weigh(scores, weights, scale, added);
    }
    sum_[0] += added[0];
    sum_[1] += added[1];
  }

  KF_DEVICE float peak(int half) const { return peak_[half]; }
  KF_DEVICE float row_sum(int half) const {
    const float pair = sum_[half] + __shfl_xor_sync(whole_warp, sum_[half], 1);
    return pair + __shfl_xor_sync(whole_warp, pair, 2);
  }

 private:
  static KF_DEVICE float row_top(const Scores& scores, int half, float scale) {
    float tops[2] = {scores[2 * half], scores[2 * half + 1]};
#pragma unroll
    for (int i = 4 + 2 * half; i < KEYS / 2; i += 4) {
      tops[0] = fmaxf(tops[0], scores[i]);
      tops[1] = fmaxf(tops[1], scores[i + 1]);
    }
    float top = fmaxf(tops[0], tops[1]);
    top = fmaxf(top, __shfl_xor_sync(whole_warp, top, 1));
    return __fmul_rn(fmaxf(top, __shfl_xor_sync(whole_warp, top, 2)), scale);
  }

  KF_DEVICE void weigh(const Scores& scores, Weights& weights, float scale, float (&sums)[2]) const {
#pragma unroll
    for (int i = 0; i < KEYS / 2; i += 2) {
      const int half = half_of(i);
      const float left = quick_exp2(fmaf(scores[i], scale, -peak_[half]));
      const float right = quick_exp2(fmaf(scores[i + 1], scale, -peak_[half]));
      weights[i / 2] = pack2<ELEMENT>(left, right);
      sums[half] = i < 4 ? left + right : sums[half] + (left + right);
    }
  }

  KF_DEVICE void raise_peak(const Scores& scores, Output& output, float scale) {
    float factors[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float raised = fmaxf(peak_[half], row_top(scores, half, scale));
      factors[half] = quick_exp2(peak_[half] - raised);
      peak_[half] = raised;
      sum_[half] *= factors[half];
    }
#pragma unroll
    for (int i = 0; i < HEAD / 2; ++i) output[i] *= factors[half_of(i)];
  }

  float peak_[2] = {lowest, lowest};
  float sum_[2] = {0, 0};  // Of this lane's columns.
};
