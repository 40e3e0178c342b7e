#pragma once

#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "base/json.hpp"

// The archive keeps the last finished run of a task, for each of its files, device and list of shapes.
namespace kf {

struct StoredRun {
  std::string result, history;  ///< As JSON text.
  fs::path task_file;           ///< Empty for a task that was given as text, and from an earlier kf.
};

void store_run(Archive& archive, const fs::path& task_file, const Json& result, const std::string& history);
/// The latest first.
std::vector<StoredRun> find_runs(Archive& archive, const std::string& task, const std::string& device);
/// Those on which the task has a finished run or a trial.
std::vector<std::string> find_task_devices(Archive& archive, const std::string& task);

}  // namespace kf
