#pragma once

#include <memory>
#include <string_view>

#include "device/opencl/platforms.hpp"
#include "kf/device.hpp"

namespace kf::opencl {

std::unique_ptr<Device> open_device(const Api& api, FoundDevice device, std::string_view support_binary);

}  // namespace kf::opencl
