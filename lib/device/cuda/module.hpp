#pragma once

#include <memory>
#include <string_view>

#include "device/cuda/queue.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

/// The module's launches go to `queue`.
std::unique_ptr<Module> load_module(Queue& queue, std::string_view cubin);

}  // namespace kf::cuda
