#pragma once

#include <memory>
#include <string_view>

#include "device/cuda/driver.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

/// Everything but `compiler`.
DeviceInfo describe_device(const Driver& driver, int ordinal);
/// Makes the device's primary context current on this thread.
std::unique_ptr<Device> open_device(const Driver& driver, int ordinal, std::string_view support_cubin);

}  // namespace kf::cuda
