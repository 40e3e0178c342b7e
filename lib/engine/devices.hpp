#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "engine/options.hpp"
#include "kf/evaluator.hpp"

namespace kf {

struct ChosenDevice {
  DeviceInfo info;
  std::string sandbox_problem;
};

/// `wanted` is what `--device` takes, or empty for the first GPU and failing that a CPU. `language` is the
/// kernel's, if there is one. Throws bad_input for a wish that cannot fit, and Error(missing) with the
/// remedy.
ChosenDevice choose_device(Evaluator& evaluator, const std::string& wanted, std::optional<Language> language,
                           const std::stop_token& stop);

/// What `kf devices` prints.
Json list_devices(const Options& options);

}  // namespace kf
