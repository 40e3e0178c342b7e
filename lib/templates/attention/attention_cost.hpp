#pragma once

#include <cstdint>
#include <vector>

#include "kf/device_info.hpp"
#include "kf/space.hpp"

namespace kf {

struct AttentionProblem {
  std::int64_t key_heads = 0;  ///< Over the whole batch.
  std::int64_t group = 0;      ///< Query heads for each key head.
  std::int64_t queries = 0;
  std::int64_t keys = 0;
  std::int64_t head_size = 0;
  bool causal = false;
};

/// Knob values for kernels/attention_wgmma.cu, fastest first by estimate.
std::vector<KnobValues> suggest_attention_wgmma(const AttentionProblem& problem, const DeviceInfo& device);
/// The same for kernels/attention_mma.cu.
std::vector<KnobValues> suggest_attention_mma(const AttentionProblem& problem, const DeviceInfo& device);

}  // namespace kf
