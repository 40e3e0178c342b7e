#pragma once

#include <optional>
#include <string_view>

#include "task/data_type.hpp"

namespace kf {

struct SourceType {
  DataType element;
  int width = 1;  ///< 4 for float4.
};

/// A type as one word of CUDA or OpenCL C spells it, such as `uchar`, `float4` or `__nv_bfloat16`.
std::optional<SourceType> parse_source_type(std::string_view word);

}  // namespace kf
