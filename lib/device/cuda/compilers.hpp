#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "kf/backend.hpp"

namespace kf::cuda {

// Both throw Error(missing) if the toolkit lacks the compiler.
std::unique_ptr<Compiler> make_nvrtc(const fs::path& scratch);
std::unique_ptr<Compiler> make_nvcc(const fs::path& scratch);

/// "NVRTC 13.0"
std::string nvrtc_version();

/// Follows BuildRequest::compiler. "auto" is NVRTC, and nvcc for a file that NVRTC cannot read.
std::unique_ptr<Compiler> make_compiler(const fs::path& scratch);

/// The options that both compilers take for this request.
std::vector<std::string> common_options(const BuildRequest& request);
/// "90a" for 90: from Hopper on, the architecture's own instructions need the suffix.
std::string target_name(int arch);

}  // namespace kf::cuda
