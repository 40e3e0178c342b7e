#pragma once

#include <sys/types.h>

#include "base/files.hpp"
#include "device/plugin/libraries.hpp"
#include "kf/device_info.hpp"

namespace kf {

struct WorkerSettings {
  pid_t host = 0;
  Language language = Language::cuda;
  fs::path blob_folder;  ///< Read-only.
  fs::path scratch;      ///< The worker's own; what a job produces appears here.
  PluginLibraries libraries;
};

/// The life of kf-worker: enter the sandbox, greet the host on standard input (a socket), and do its jobs one
/// by one until it sends null or the device faults.
///
/// The host sends {"kind", "device", "request"}. The worker sends {"version"} once, and then for each job any
/// number of {"step", "limit_s"} and one {"reply", "files", "is_last"} or {"error", "error_kind"}.
void serve(const WorkerSettings& settings);

}  // namespace kf
