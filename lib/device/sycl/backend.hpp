#pragma once

#include <memory>

#include "kf/backend.hpp"

namespace kf::sycl {

/// DPC++ compiles a candidate to SPIR-V, and the device's OpenCL driver runs that, as it does under DPC++'s
/// own run time. So buffers, guard pages and timing are the OpenCL back end's.
std::unique_ptr<Backend> make_backend();

}  // namespace kf::sycl
