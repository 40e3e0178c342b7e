#pragma once

#include <span>
#include <string>

#include "device/cuda/driver.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

/// The 128 bytes of a tiled TMA descriptor. Loads outside the tensor give zeros.
std::string encode_tensor_map(const Driver& driver, CUdeviceptr address, const TensorMapLayout& layout);

/// The same into `map`, without allocating. Extents run outermost first, and there are at most five.
CUresult encode_tensor_map(const Driver& driver, CUtensorMap& map, CUdeviceptr address, int element_bytes,
                           std::span<const std::int64_t> dims, std::span<const std::int64_t> strides,
                           std::span<const std::int64_t> box, int swizzle_bytes);

}  // namespace kf::cuda
