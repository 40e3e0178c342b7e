#pragma once

#include <optional>

#include "engine/hooks.hpp"
#include "engine/options.hpp"

namespace kf {

/// What `kf time --json` prints: a candidate at its default knobs, after a trial's checks, timed in turns
/// with the starting kernel. Without `source`, that kernel alone.
Json time_kernel(const Task& task, const std::optional<SourceText>& source, const Options& options,
                 Hooks& hooks);

}  // namespace kf
