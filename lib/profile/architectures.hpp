#pragma once

#include "kf/device_info.hpp"

namespace kf {

/// What one multiprocessor can hold.
struct SmLimits {
  int warps = 0;
  int blocks = 0;
  std::int64_t shared_bytes = 0;
  std::int64_t reserved_bytes = 0;  ///< Of shared memory, for each block.
};

/// Throws Error(missing) for an architecture that kf does not know.
SmLimits sm_limits(int arch);

/// A well-known card of that architecture, to stand in where there is no GPU. Throws bad_input if there is
/// none.
DeviceInfo assumed_cuda_device(int arch);

}  // namespace kf
