#pragma once

#include <string>
#include <string_view>

namespace kf {

/// The embedded file lib/templates/kernels/`name`, with each `#include "x"` replaced, once, by kernels/x.
/// The result stands alone, so a winner can be copied into any project.
std::string kernel_text(std::string_view name);

}  // namespace kf
