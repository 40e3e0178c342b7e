#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kf/device_info.hpp"

namespace kf {

constexpr std::array<std::string_view, 3> axis_names{"memory", "algorithm", "coordination"};
constexpr int axis_levels = 4;

/// How a kernel works: a level from 0 to 3 on each axis.
using Cell = std::array<int, axis_names.size()>;

/// Reads the code alone; comments and directives have no say.
Cell classify_kernel(std::string_view source, Language language);

}  // namespace kf
