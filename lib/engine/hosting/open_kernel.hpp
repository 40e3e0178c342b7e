#pragma once

#include <memory>

#include "engine/options.hpp"
#include "runtime/kernel.hpp"

namespace kf {

/// A kernel that compiles and tunes in this machine's workers. Throws bad_input for a stale lock.
std::unique_ptr<HostedKernel> open_kernel(const Task& task, Options options);

}  // namespace kf
