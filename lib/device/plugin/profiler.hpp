#pragma once

#include <memory>
#include <string>

#include "kf/profiler.hpp"

namespace kf::plugin {

/// The profiler in a shared library, which is loaded by the first `collect`. Only a worker may use it.
std::unique_ptr<Profiler> make_profiler(const std::string& library);

}  // namespace kf::plugin
