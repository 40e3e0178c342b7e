#pragma once

#include <memory>

#include "device/opencl/api.hpp"
#include "kf/backend.hpp"

namespace kf::opencl {

std::unique_ptr<Compiler> make_compiler(const Api& api);

}  // namespace kf::opencl
