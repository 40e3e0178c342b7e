#pragma once

#include "kf/device_info.hpp"

namespace kf {

/// The blocks of a grid, or the threads of a block. A double, since a file may give any extents.
constexpr double volume(const Dim3& extents) {
  return static_cast<double>(extents[0]) * static_cast<double>(extents[1]) * static_cast<double>(extents[2]);
}

}  // namespace kf
