#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kf/backend.hpp"
#include "support/temp_folder.hpp"
#include "templates/memory_offer.hpp"

namespace kf::test {

/// Runs kernels on the first device of a language, in this process. It skips the test if there is none.
class MemoryRig {
 public:
  using Values = std::vector<double>;
  using Inputs = std::map<std::string, Values>;

  explicit MemoryRig(Language language);

  const DeviceInfo& info() const { return device_->info(); }
  /// Returns y. Outputs and scratch start as NaN.
  Values run(const Realization& realization, const Instance& instance, const Inputs& inputs);
  Values run_reference(const MemoryOffer& offer, const Inputs& inputs);

 private:
  Module& load(const Realization& realization);

  TempFolder scratch_;
  std::unique_ptr<Backend> backend_;
  std::unique_ptr<Compiler> compiler_;
  std::unique_ptr<Device> device_;
  std::map<std::string, std::unique_ptr<Module>> modules_;  ///< By source and kernel names.
};

/// Fails at the first element that is further than `limit` times (its magnitude + the mean magnitude).
void require_close(const MemoryRig::Values& actual, const MemoryRig::Values& expected, double limit);

}  // namespace kf::test
