#pragma once

#include "engine/hooks.hpp"
#include "engine/options.hpp"

namespace kf {

/// Offers this machine to a fleet until it is cancelled: the first request lets running jobs finish, and the
/// second gives them back. Each line of its log is the "event" of a progress report.
Json serve_fleet(const Options& options, Hooks& hooks);

}  // namespace kf
