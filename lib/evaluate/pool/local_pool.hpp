#pragma once

#include <memory>

#include "base/files.hpp"
#include "device/plugin/libraries.hpp"
#include "kf/evaluator.hpp"

namespace kf {

/// Workers on this machine: up to `compilers` that build, and one that holds the device.
/// They start when first needed and end with the pool.
std::unique_ptr<Evaluator> make_local_pool(const fs::path& worker_path, std::size_t compilers,
                                           const PluginLibraries& libraries = {});

}  // namespace kf
