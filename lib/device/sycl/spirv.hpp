#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kf::sycl {

/// What the checks need to know of a SPIR-V module.
struct SpirvFacts {
  std::vector<std::string> shortcuts;  ///< As in BuildOutput.
  bool has_mutable_global = false;
};

SpirvFacts read_spirv(std::string_view module);

}  // namespace kf::sycl
