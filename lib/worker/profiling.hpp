#pragma once

#include <memory>
#include <vector>

#include "worker/bench.hpp"

namespace kf {

/// A worker's profilers, which stay warm from one job to the next.
class ProfilerRack {
 public:
  explicit ProfilerRack(Bench& bench) : bench_(bench) {}

  /// Throws DeviceError or Rejection if the candidate fails.
  std::vector<Collected> run(const RunJob& job);

 private:
  Bench& bench_;
  std::vector<std::unique_ptr<Profiler>> profilers_;
};

}  // namespace kf
