#pragma once

#include "evaluate/case_runner.hpp"
#include "profile/rules/rulebook.hpp"

namespace kf {

/// A variant on a shape, and the means to build and run it.
struct ProfileTarget {
  const Lab& lab;
  Builder& builder;
  CaseRunner& runner;
  Variant variant;
  Sizes shape;

  /// The one that trials are timed on.
  Case timed_case() const { return {shape, 1}; }
};

// Each of these throws Rejection if the variant cannot be built or fails as it runs.

/// What needs no device. With `why_unbuilt`, nothing is compiled either, and that is given as the reason.
Measurements inspect_code(const ProfileTarget& target, const std::stop_token& stop,
                          const std::string& why_unbuilt = {});
/// That, and meanwhile a run under the profilers of `request`.
Measurements measure_all(const ProfileTarget& target, const ProfileRequest& request,
                         const std::stop_token& stop);
/// Every profiler but the energy's, with the counters that `book` wants.
ProfileRequest usual_profilers(const Rulebook& book);
Collected collect_energy(const ProfileTarget& target, const std::stop_token& stop);

/// The device's ceilings, from the archive or else, if `may_measure`, measured and stored there.
Collected find_ceilings(const Lab& lab, bool may_measure, const std::stop_token& stop);

/// The diagnosis, with what was profiled and the measurements that it rests on.
Json describe_target(const ProfileTarget& target, const Measurements& measurements, const Rulebook& book);

}  // namespace kf
