#pragma once

#include "evaluate/sanitize.hpp"

namespace kf {

/// Checks a CUDA variant with every third block held back as it starts. GPUs start blocks in order, which
/// hides races between them, such as block 0 clearing a total that the others add to; and Compute Sanitizer
/// sees races only within a block.
SanitizerResult run_with_delayed_blocks(const Lab& lab, Examiner& examiner, const Variant& variant,
                                        const std::stop_token& stop);

}  // namespace kf
