#pragma once

#include <string>
#include <vector>

#include "task/task.hpp"

namespace kf {

/// Splits at spaces, and joins each option to its value: "-D X" becomes "-DX", "-Xptxas -v" "-Xptxas=-v".
std::vector<std::string> normalize_flags(const std::vector<std::string>& flags);

/// Adds a normalized flag to the task's flags, or -I to its include folders. Task files travel between
/// people, so this throws bad_input, with the cause alone, for all but flags known only to shape the code.
void add_flag(const std::string& flag, Task& task);

}  // namespace kf
