#pragma once

#include <memory>

#include "kf/device.hpp"
#include "kf/plugin.h"

namespace kf::plugin {

std::unique_ptr<Device> open_device(const kf_backend& table, std::size_t index, DeviceInfo info);

}  // namespace kf::plugin
