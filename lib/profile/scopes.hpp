#pragma once

#include "profile/measurements.hpp"
#include "profile/rules/rulebook.hpp"

namespace kf {

/// What rules see of one launch, or of the whole run.
struct RuleScope {
  std::string kernel;  ///< Empty for the run.
  Metrics metrics;
  std::map<std::string, std::vector<std::string>> places;
};

struct RuleScopes {
  /// Its counters are summed or averaged over the launches, and its other metrics are the slowest launch's.
  RuleScope run;
  std::vector<RuleScope> launches;
};

/// Merges the sources, names the counters, and computes the rulebook's derived metrics.
RuleScopes make_scopes(const Measurements& measurements, const Rulebook& book);

}  // namespace kf
