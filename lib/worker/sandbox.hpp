#pragma once

#include <string>

#include "kf/backend.hpp"

namespace kf {

/// Confines this process and all that it starts, for good: no network, no reaching into other processes, and
/// no files but the system's programs and libraries, the GPU's device files and `paths`.
/// Call it before any thread starts. Returns what the system could not confine; empty if all is in place.
std::string enter_sandbox(const BackendPaths& paths);

}  // namespace kf
