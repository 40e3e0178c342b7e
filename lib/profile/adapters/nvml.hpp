#pragma once

#include <memory>
#include <vector>

#include "kf/profiler.hpp"

namespace kf {

/// "nvml", which reads the board's state, and "energy", which runs the candidate for about three seconds.
/// They load NVML on first use, so only a worker may use them.
std::vector<std::unique_ptr<Profiler>> make_nvml_profilers();

}  // namespace kf
