#pragma once

#include <memory>

#include "kf/backend.hpp"

namespace kf::opencl {

std::unique_ptr<Backend> make_backend();

}  // namespace kf::opencl
