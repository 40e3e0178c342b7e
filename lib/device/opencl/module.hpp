#pragma once

#include <memory>
#include <string_view>

#include "device/opencl/queue.hpp"
#include "kf/device.hpp"

namespace kf::opencl {

std::unique_ptr<Module> load_module(Queue& queue, std::string_view binary);

}  // namespace kf::opencl
