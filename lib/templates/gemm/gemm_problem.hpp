#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kf/kernel_template.hpp"

namespace kf {

/// A request for `gemm`, as the kernels and the cost model see it.
struct GemmProblem {
  explicit GemmProblem(const TemplateRequest& request);

  DeviceInfo device;
  std::string type;
  std::string activation;
  bool batched = false;
  bool has_bias = false;
  bool a_k_major = true;  ///< Whether the terms of one sum lie side by side in memory.
  bool b_k_major = true;
  bool may_use_tensor_cores = false;
  std::int64_t element_bytes = 2;
  std::int64_t matrices = 1, m = 0, n = 0, k = 0;

  /// Whether rows of `length` elements all start on 16 bytes.
  bool is_aligned(std::int64_t length) const { return length * element_bytes % 16 == 0; }
  bool a_is_aligned() const { return is_aligned(a_k_major ? k : m); }
  bool b_is_aligned() const { return is_aligned(b_k_major ? k : n); }
  /// Whether asynchronous copies need the operand rewritten first; see kernels/gemm_pack.cuh.
  bool packs_a() const { return !a_is_aligned() || (element_bytes == 4 && !a_k_major); }
  bool packs_b() const { return !b_is_aligned() || (element_bytes == 4 && !b_k_major); }

  /// The text of kernels/`file`, with each $placeholder filled in. It depends on the sizes only through
  /// packs_a() and packs_b().
  std::string source(std::string_view file) const;
};

}  // namespace kf
