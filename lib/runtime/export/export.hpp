#pragma once

#include <string>

#include "base/files.hpp"
#include "base/json.hpp"

namespace kf {

struct ExportRequest {
  fs::path lock;
  fs::path out;  ///< May be empty with `check`.
  bool check = false;
  fs::path task;       ///< A task's name or file; empty for all.
  std::string name;    ///< In place of the task's, for files and functions.
  std::string device;  ///< A language or a device's name; empty for all.
};

/// What `kf export` does and prints. It needs no device and no compiler.
Json export_lock(const ExportRequest& request);

}  // namespace kf
