#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kf::cuda {

constexpr const char* toolkit_remedy =
    "install the CUDA Toolkit, and set CUDA_HOME if it is not in /usr/local/cuda";

/// Where the CUDA Toolkit is on this machine, which need not be the one that built kf.
struct Toolkit {
  static Toolkit find();

  std::vector<fs::path> library_folders() const;
  std::vector<fs::path> include_folders() const;
  std::optional<fs::path> program(const std::string& name) const;
  /// Where Nsight Compute and Nsight Systems are installed, if they are.
  std::vector<fs::path> nsight_folders() const;

  std::optional<fs::path> root;
};

}  // namespace kf::cuda
