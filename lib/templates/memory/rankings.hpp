#pragma once

#include <vector>

#include "templates/memory/cost_model.hpp"
#include "templates/memory/layout.hpp"

namespace kf {

/// The kernels that suit the layout and the device's language. A ranking is empty if the sizes rule it out.
std::vector<MemoryRanking> rank_memory_kernels(const MemoryLayout& layout, const TemplateRequest& request);

}  // namespace kf
