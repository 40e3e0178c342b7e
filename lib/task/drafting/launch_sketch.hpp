#pragma once

#include <vector>

#include "task/drafting/sketch.hpp"
#include "task/source/directive_lines.hpp"

namespace kf::drafting {

/// For a file with launches of its own: the sizes and arguments that its directives name.
Sketch sketch_from_launches(const std::vector<DirectiveLine>& lines, const std::vector<Signature>& kernels);

}  // namespace kf::drafting
