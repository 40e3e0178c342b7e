#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "runtime/work.hpp"
#include "runtime/workshop.hpp"

namespace kf {

/// Builds and loads each distinct binary once. Nothing is unloaded while it lives, because the host's graphs
/// point into the modules. One thread uses it at a time.
class Loader {
 public:
  Loader(const Task& task, HostDevice& host, DeviceInfo device, KernelWorkshop& workshop)
      : task_(task), host_(host), device_(std::move(device)), workshop_(workshop) {}

  const DeviceInfo& device() const { return device_; }

  /// For these sizes alone. `origin` says where the choice came from. Throws bad_input or DeviceError.
  const LoadedKernel& load(const Candidate& candidate, const Point& point, const Sizes& sizes,
                           const std::string& origin);
  /// For all the sizes that share a binary with these. Null if an earlier call gave that already.
  const LoadedKernel* load_for_any_sizes(const Candidate& candidate, const Point& point, const Sizes& sizes);

 private:
  struct Binary {
    std::unique_ptr<HostModule> module;
    std::vector<KernelSignature> kernels;
    std::vector<Point> open_points;
  };

  Binary& binary_for(const Candidate& candidate, const Point& point, const Instance& instance);
  const LoadedKernel& link(Recipe recipe, Binary& binary, Json description);

  const Task& task_;
  HostDevice& host_;
  DeviceInfo device_;
  KernelWorkshop& workshop_;
  std::map<std::string, Binary> binaries_;
  std::deque<LoadedKernel> kernels_;
};

}  // namespace kf
