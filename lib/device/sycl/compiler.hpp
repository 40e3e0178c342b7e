#pragma once

#include <memory>

#include "device/sycl/drivers.hpp"
#include "kf/backend.hpp"

namespace kf::sycl {

/// Its binaries are the driver's own, so loading one compiles nothing. `drivers` must outlive it.
std::unique_ptr<Compiler> make_compiler(const Drivers& drivers, const fs::path& scratch);

}  // namespace kf::sycl
