#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kf/backend.hpp"

namespace kf::cuda {

/// Fills in each kernel's parameters (found by its symbol), the globals and the shortcuts.
void read_ptx(std::string_view ptx, BuildOutput& output);

/// The symbol that the pointer variable `variable` is initialized with; empty if there is none.
std::string pointer_target(std::string_view ptx, const std::string& variable);

}  // namespace kf::cuda
