#pragma once

#include <string>
#include <string_view>

#include "kf/kernel_template.hpp"
#include "templates/memory/layout.hpp"

namespace kf {

/// A whole candidate: the operation's settings, tensors, formulas and statistic, and then the kernel file
/// `kernel`. It does not vary with the sizes.
std::string memory_source(const MemoryLayout& layout, const TemplateRequest& request,
                          std::string_view kernel);

/// The shared or scratch memory that one thread's statistic of one line may take.
int memory_state_bytes(const MemoryOperation& operation);

}  // namespace kf
