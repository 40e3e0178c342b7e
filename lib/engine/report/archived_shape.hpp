#pragma once

#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "engine/report/history.hpp"

namespace kf {

/// One shape of a task on one device.
struct ShapeQuery {
  std::string task, device;
  Sizes shape;
  /// The starting kernel, by its text or else by its name. Both are empty if there is none.
  std::string start_source, start_name;
  bool has_templates = false;
};

struct ArchivedKernel {
  std::string hash, source;
};

/// What the archive's tables hold of a shape, whether or not a run got to its end.
struct ArchivedShape {
  ShapeHistory history;                 ///< With no clock, winner or confirmation.
  std::vector<ArchivedKernel> kernels;  ///< One for each of the history's.
  Json rewrites = Json::array();        ///< Of the latest conversation, as a result lists them.
  std::string last_used;                ///< By any run: ISO 8601, in whole seconds.
};

/// Of a kernel that was edited, only the version that was last tried counts. It has no trials if the starting
/// kernel has none.
ArchivedShape read_archived_shape(Archive& archive, const ShapeQuery& query);

/// A trial's profile, as a result has it; null if the archive has none.
Json find_trial_profile(Archive& archive, const ShapeQuery& query, const std::string& kernel_hash,
                        const Json& knobs);

}  // namespace kf
