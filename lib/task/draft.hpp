#pragma once

#include <string>

#include "base/files.hpp"

namespace kf {

/// A commented task file for a kernel, guessed from its signature, its body and any //kf lines that it has.
/// The task names the kernel relative to `task_folder`, which by default is the kernel's own. Of several
/// kernels in the file, `kernel_name` picks one; by default the first. Throws bad_input if there is none.
std::string draft_task(const fs::path& kernel, const fs::path& task_folder = {},
                       const std::string& kernel_name = {});

}  // namespace kf
