#pragma once

#include <string_view>
#include <vector>

#include "kf/backend.hpp"

namespace kf::cuda {

/// The four tools of Compute Sanitizer.
std::vector<Sanitizer> compute_sanitizers();
SanitizerReport read_compute_sanitizer(std::string_view output);

}  // namespace kf::cuda
