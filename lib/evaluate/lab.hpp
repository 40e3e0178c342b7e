#pragma once

#include <atomic>

#include "archive/archive.hpp"
#include "base/warnings.hpp"
#include "kf/evaluator.hpp"
#include "task/candidate.hpp"

namespace kf {

/// A candidate with knob values.
struct Variant {
  Candidate candidate;
  Point point;

  bool operator==(const Variant& other) const {
    return candidate.hash() == other.candidate.hash() && point == other.point;
  }
};

struct TimeLimits {
  double trial_s = 10;  ///< For one run of a candidate.
  double compile_s = 120;
  bool is_trial_limit_chosen = false;  ///< By the user; otherwise the search may shorten it.
};

/// Where a run's time went, summed over workers.
struct Workload {
  std::atomic<double> compile_s = 0;
  std::atomic<double> device_s = 0;
  std::atomic<int> builds = 0;
};

/// What every check of one run shares. It refers to things that outlive the run's threads.
struct Lab {
  const Task& task;
  DeviceInfo device;
  const Backend& backend;
  Evaluator& evaluator;
  Archive& archive;
  Warnings& warnings;
  TimeLimits limits;
  Workload& workload;
  std::optional<std::uint64_t> check_seed;  ///< In place of a winner's fresh seeds, to repeat a check.
};

}  // namespace kf
