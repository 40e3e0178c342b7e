#pragma once

#include "engine/profile/measuring.hpp"
#include "profile/exports/exports.hpp"

namespace kf {

/// What one file of Nsight Compute or Nsight Systems holds.
struct NsightExport {
  bool is_timeline = false;
  std::vector<ExportedKernel> kernels;

  /// As the source "ncu" or "nsys". Not finding the launches is its problem.
  Collected match(const std::vector<ProfiledLaunch>& launches, bool any_grid) const;
};

/// Reads a CSV or SQLite export, or has the tool export its own report. Throws bad_input for any other file,
/// and Error(missing) if a report needs a tool that is not installed.
NsightExport read_nsight_file(const fs::path& path, const std::stop_token& stop);

/// Runs the target's worker under `tool`, "ncu" or "nsys". Whatever goes wrong with the tool is the problem.
Collected run_under_nsight(const std::string& tool, const ProfileTarget& target,
                           const std::vector<ProfiledLaunch>& launches, const Rulebook& book,
                           const std::stop_token& stop);

}  // namespace kf
