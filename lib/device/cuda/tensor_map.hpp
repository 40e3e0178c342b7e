#pragma once

#include <string>

#include "device/cuda/driver.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

/// The 128 bytes of a tiled TMA descriptor. Loads outside the tensor give zeros.
std::string encode_tensor_map(const Driver& driver, CUdeviceptr address, const TensorMapLayout& layout);

}  // namespace kf::cuda
