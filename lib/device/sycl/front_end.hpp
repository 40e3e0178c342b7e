#pragma once

#include <string>
#include <vector>

#include "device/sycl/installation.hpp"
#include "kf/backend.hpp"

namespace kf::sycl {

/// Compiles SYCL to SPIR-V with DPC++. There is no host pass, so a candidate's host code can never run.
class FrontEnd {
 public:
  /// It may fill `folder`.
  FrontEnd(Installation installation, fs::path folder);

  /// Fills `ok`, `log` and `binary`.
  BuildOutput compile(const BuildRequest& request);

 private:
  BuildOutput run(std::vector<std::string> arguments) const;
  /// The arguments that bring in kernels/entry.h with the device's headers alone, precompiled if that pays.
  std::vector<std::string> quick_prelude(const std::vector<std::string>& flags);

  Installation installation_;
  fs::path folder_;
  std::vector<std::string> last_flags_;
  int compiles_with_last_flags_ = 0;
  bool is_precompiled_ = false;
  std::string needs_every_header_;  ///< The name of the last source that did.
};

}  // namespace kf::sycl
