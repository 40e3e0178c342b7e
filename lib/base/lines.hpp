#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace kf {

/// The lines of a program's output, without blank ones and without surrounding space.
std::vector<std::string_view> nonblank_lines(std::string_view text);

inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace kf
