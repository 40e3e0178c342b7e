#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

// The one place that reads the process's environment.
namespace kf {

/// Empty if the variable is unset or empty.
std::optional<std::string> environment_value(const char* name);
/// The absolute folders in a colon-separated variable such as PATH.
std::vector<fs::path> environment_folders(const char* name);
/// Every NAME=value, for a user's own command.
std::vector<std::string> full_environment();
/// Only what drivers and compilers need, so that keys and tokens never reach a worker.
std::vector<std::string> worker_environment();

std::optional<fs::path> find_program(const std::string& name);
/// $XDG_CACHE_HOME/kf, or its usual fallbacks.
fs::path cache_folder();
fs::path temporary_folder();
/// The cores that this process may really use, under its affinity mask and its cgroup's quota.
std::size_t available_cores();

}  // namespace kf
