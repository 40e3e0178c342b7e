#pragma once

#include "profile/scopes.hpp"

// Stage two: what to change first.
namespace kf {

struct Finding {
  const Rule* rule = nullptr;
  std::string kernel;  ///< Empty if it is about all launches together.
  std::string evidence;
  std::vector<std::string> lines;
  std::vector<std::string> fixes;
  bool is_estimate = false;
  double saved = 0;  ///< The share of the whole run's time that mending it would likely save.
  double rank = 0;

  double gain() const { return 1 / (1 - saved); }
};

/// A rule that bears on the kernel, but lacks a metric.
struct Unchecked {
  const Rule* rule = nullptr;
  Unknown lack;
};

struct Findings {
  std::vector<Finding> ranked;
  std::vector<Unchecked> unchecked;
};

/// Runs every rule that bears on each scope's label. The result points into `book`.
Findings apply_rules(const RuleScopes& scopes, const Rulebook& book);

}  // namespace kf
