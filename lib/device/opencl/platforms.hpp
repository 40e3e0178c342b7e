#pragma once

#include <string>
#include <vector>

#include "device/opencl/api.hpp"
#include "kf/device_info.hpp"

namespace kf::opencl {

struct FoundDevice {
  cl_device_id handle = nullptr;
  DeviceInfo info;
};

/// Every platform's devices, numbered in the loader's order. Throws Error(missing) if there is none.
std::vector<FoundDevice> find_devices(const Api& api);
FoundDevice find_device(const Api& api, const std::string& id);
Owned<cl_context> create_context(const Api& api, cl_device_id device);

}  // namespace kf::opencl
