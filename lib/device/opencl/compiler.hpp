#pragma once

#include <memory>

#include "device/opencl/platforms.hpp"
#include "kf/backend.hpp"

namespace kf::opencl {

std::unique_ptr<Compiler> make_compiler(const Api& api);

// Its two steps, for a back end that finds its own devices and makes its own programs.
BuildOutput build_source(const Api& api, const FoundDevice& device, cl_context context,
                         const BuildRequest& request);
BuildOutput build_program(const Api& api, const FoundDevice& device, cl_program program,
                          const std::string& options);

}  // namespace kf::opencl
