#pragma once

#include <string>

#include "kf/device_info.hpp"
#include "templates/memory/layout.hpp"

namespace kf {

/// The device code through which every memory-bound kernel reaches its tensors: TENSOR_PARAMETERS, TENSORS
/// and Tensors; and then Before<N> and After<N> in CUDA, or read_value() and write_value() in OpenCL.
std::string memory_stage_code(const MemoryLayout& layout, Language language);

}  // namespace kf
