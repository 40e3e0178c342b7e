#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kf/space.hpp"

namespace kf {

struct Proposal {
  Point point;
};

struct Observation {
  Point point;
  std::optional<double> time_us;  ///< Empty if the trial failed.
};

/// Earlier trials of related work: another shape, another device or a similar kernel.
struct Prior {
  struct Sample {
    KnobValues knobs;  ///< May lack knobs of the present space, or hold others.
    std::optional<double> time_us;
  };
  Sizes sizes;
  bool same_device = true;
  bool same_kernel = true;
  std::vector<Sample> samples;
};

/// What a strategy searches: one candidate on one shape.
struct SearchProblem {
  const Space* space = nullptr;  ///< Outlives the strategy.
  Sizes sizes;
  std::uint64_t seed = 0;
  std::size_t budget = 0;  ///< The trials expected; 0 if a time limit makes that unknown.
  std::vector<Prior> priors;
  std::string memory;  ///< What `SearchStrategy::memory` last returned for this kernel, or empty.
  /// The first points come from someone who knows the kernel, so they are far better than a random one.
  bool is_informed = false;
};

/// Picks what to try next. Every method runs on the thread that called kf_optimize.
class SearchStrategy {
 public:
  virtual ~SearchStrategy() = default;

  virtual std::string_view name() const = 0;
  /// Called once, first.
  virtual void start(SearchProblem problem) = 0;
  /// Up to `count` valid points that were neither proposed, reserved nor told before. Earlier proposals may
  /// still be running. Empty means that the space is exhausted.
  virtual std::vector<Proposal> ask(std::size_t count) = 0;
  /// A point that the caller runs on its own account, such as the default. Its result is told later.
  virtual void reserve(const Point& point) = 0;
  /// Results come in any order, also for points that were never proposed. A point is told again when a
  /// stricter check overturns its result.
  virtual void tell(const Observation& observation) = 0;
  /// What the archive should keep for the next search of this kernel.
  virtual std::string memory() const { return {}; }
  /// The same, keeping what other searches have left in `latest` since this one started.
  virtual std::string merged_memory(std::string_view /*latest*/) const { return memory(); }
};

}  // namespace kf
