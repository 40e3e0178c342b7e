#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/options.hpp"
#include "kf/evaluator.hpp"

namespace kf {

class HostThread;

/// The fleet or the host's evaluator if the options name one, and otherwise workers on this machine. Without
/// `host`, only the present thread may use a host's evaluator.
std::unique_ptr<Evaluator> make_evaluator(const Options& options, Warnings& warnings,
                                          HostThread* host = nullptr);

struct ChosenDevice {
  DeviceInfo info;
  std::string sandbox_problem;
};

/// `wanted` is what `--device` takes, or empty for the first GPU and failing that a CPU. `language` is the
/// kernel's, if there is one. Throws bad_input for a wish that cannot fit, and Error(missing) with the
/// remedy.
ChosenDevice choose_device(Evaluator& evaluator, const std::string& wanted, std::optional<Language> language,
                           const std::stop_token& stop);

/// Whether `--device` is "all" or a list.
bool names_several_devices(const std::string& wanted);
/// A device for each wish in the list, or with "all" one of each kind.
std::vector<DeviceInfo> choose_devices(Evaluator& evaluator, const std::string& wanted,
                                       std::optional<Language> language, const std::stop_token& stop);
/// Whether any wish in the list fits the device, as no wish at all does.
bool is_device_wanted(const DeviceInfo& device, const std::string& wanted);

/// What `kf devices` prints.
Json list_devices(const Options& options);

}  // namespace kf
