#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kf::sycl {

/// Where DPC++ is on this machine. kf needs none of it to build.
struct Installation {
  /// Looks in $KF_DPCPP, $CMPLR_ROOT, on PATH, and in oneAPI's usual place.
  static std::optional<Installation> find();
  /// Throws Error(missing) with the remedy.
  static Installation require();

  fs::path compiler() const { return root / "bin/icpx"; }
  /// Runs the compiler.
  std::string version() const;
  /// The OpenCL driver for CPUs that comes with it, which the system's loader may not know.
  std::optional<fs::path> cpu_driver() const;
  /// The device's <cmath> and the like, as LLVM bitcode.
  std::vector<fs::path> device_libraries() const;
  /// Its own libstdc++, if that is newer than this process's: the driver then needs it.
  std::optional<fs::path> newer_cxx_library() const;

  fs::path root;
};

}  // namespace kf::sycl
