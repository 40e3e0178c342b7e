#pragma once

#include "kf/device.hpp"

namespace kf {

template <typename T>
KernelArgument value_argument(const T& value) {
  return {.bytes = std::string(reinterpret_cast<const char*>(&value), sizeof value)};
}

inline KernelArgument buffer_argument(const Buffer* buffer) {
  return {.buffer = buffer};
}

}  // namespace kf
