#pragma once

#include "engine/result.hpp"
#include "runtime/lock/fingerprint.hpp"

namespace kf {

/// Keeps a run's result and history in the archive. With an output folder, it writes history.json and
/// report.html there, and names the page in `result`. Any failure becomes one of the result's warnings.
void record_finished_run(Session& session, std::vector<ShapeOutcome>& shapes, const Fingerprint& inputs,
                         const fs::path& folder, Json& result);

}  // namespace kf
