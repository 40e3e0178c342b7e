#pragma once

#include <vector>

#include "task/task.hpp"

namespace kf::drafting {

/// The folders near the kernel's that hold headers which it needs, directly or not.
std::vector<fs::path> guess_include_folders(const SourceText& source);

}  // namespace kf::drafting
