#pragma once

#include <vector>

#include "engine/result.hpp"

namespace kf {

/// Writes every trial to t4.json in the output folder, if there is one, in the T4 results format of Kernel
/// Tuner and KTT. A failure becomes one of the result's warnings.
void write_t4_results(Session& session, std::vector<ShapeOutcome>& shapes, const fs::path& folder,
                      Json& result);

}  // namespace kf
