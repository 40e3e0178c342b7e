#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/warnings.hpp"
#include "kf/backend.hpp"
#include "task/launch_plan.hpp"

namespace kf {

/// What to do with an OpenCL struct that is too short. Hosts pad it with zeros, and warn: a lock may hold a
/// winner whose launch leaves out a struct's last padding, and it must still launch.
enum class ShortStructs : std::uint8_t { refuse, pad };

/// Holds a launch to its kernel's signature, gives each `{}` its size, and returns the kernel's symbol.
/// Throws Rejection(invalid), naming the argument that does not fit.
std::string fit_signature(PlannedLaunch& launch, const std::vector<KernelSignature>& kernels,
                          Warnings& warnings, ShortStructs short_structs = ShortStructs::refuse);

}  // namespace kf
