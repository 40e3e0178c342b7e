#pragma once

#include <memory>

#include "kf/backend.hpp"

namespace kf::cuda {

std::unique_ptr<Backend> make_backend();

}  // namespace kf::cuda
