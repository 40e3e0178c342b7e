#pragma once

#include <string>
#include <vector>

#include "templates/memory/cost_model.hpp"
#include "templates/memory/layout.hpp"

namespace kf {

/// The lets and macros on which kernels/memory_window.h builds.
std::string window_settings(const MemoryLayout& layout, bool is_quick);

std::vector<MemoryRanking> rank_window_kernels(const MemoryLayout& layout, const TemplateRequest& request);

}  // namespace kf
