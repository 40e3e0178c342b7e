#include "base/environment.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <sstream>

namespace kf {
namespace {

/// In cores; 0 without a quota. cgroup 2 keeps both numbers in one file, and cgroup 1 in two.
double cgroup_quota(const fs::path& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : 0;
}

}  // namespace

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<fs::path> environment_folders(const char* name) {
  std::vector<fs::path> folders;
  std::istringstream list(environment_value(name).value_or(""));
  for (std::string folder; std::getline(list, folder, ':');) {
    if (folder.starts_with('/')) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<std::string> full_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::vector<std::string> worker_environment() {
  static constexpr auto allowed = std::to_array<std::string_view>(
      {"PATH=", "LD_LIBRARY_PATH=", "CUDA_HOME=", "CUDA_PATH=", "CUDA_VISIBLE_DEVICES=", "CUDA_DEVICE_ORDER=",
       "NVCC_CCBIN=", "OCL_ICD_", "OPENCL_VENDOR_PATH=", "POCL_DEVICES=", "POCL_MAX_PTHREAD_COUNT=",
       "POCL_CPU_MAX_CU_COUNT=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=", "ZE_AFFINITY_MASK="});
  std::vector<std::string> entries = full_environment();
  std::erase_if(entries, [](const std::string& entry) {
    return std::ranges::none_of(allowed, [&](std::string_view prefix) { return entry.starts_with(prefix); });
  });
  return entries;
}

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return ::access(name.c_str(), X_OK) == 0 ? std::optional<fs::path>(name) : std::nullopt;
  }
  std::vector<fs::path> folders = environment_folders("PATH");
  if (folders.empty()) folders = {"/usr/local/bin", "/usr/bin", "/bin"};
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    fs::path path = folder / name;
    if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

fs::path cache_folder() {
  if (const auto cache = environment_value("XDG_CACHE_HOME")) return fs::path(*cache) / "kf";
  if (const auto home = environment_value("HOME")) return fs::path(*home) / ".cache/kf";
  return temporary_folder() / ("kf-cache-" + std::to_string(::getuid()));
}

fs::path temporary_folder() {
  return fs::absolute(environment_value("TMPDIR").value_or("/tmp"));
}

std::size_t available_cores() {
  cpu_set_t mask;
  double cores = ::sched_getaffinity(0, sizeof mask, &mask) == 0
                     ? CPU_COUNT(&mask)
                     : static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const fs::path own = fs::path(line.substr(line.rfind(':') + 1)).relative_path();
    for (const fs::path root : {"/sys/fs/cgroup", "/sys/fs/cgroup/cpu"}) {
      // A quota on any ancestor applies too.
      for (fs::path group = own;; group = group.parent_path()) {
        if (const double quota = cgroup_quota(root / group); quota > 0) cores = std::min(cores, quota);
        if (group.empty()) break;
      }
    }
  }
  return static_cast<std::size_t>(std::max(1.0, std::ceil(cores)));
}

}  // namespace kf
