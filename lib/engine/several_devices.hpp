#pragma once

#include "engine/hooks.hpp"
#include "engine/options.hpp"

namespace kf {

/// `optimize`, once for each kind of device that `options.device` names. With several, the result is the
/// first one's, and its "devices" holds them all; each one's files go to a folder of their own under
/// `options.out`.
Json optimize_on_devices(const Task& task, const Options& options, Hooks& hooks);

}  // namespace kf
