#pragma once

#include <limits>
#include <span>

#include "task/expr/term.hpp"

namespace kf::expr {

/// Bounds on a value. The default says nothing, not even that the value is a number.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  static Interval of(Term term);
  bool is_false() const { return low == 0 && high == 0; }
  bool is_true() const { return low > 0 || high < 0; }
};

Interval hull(Interval first, Interval second);

/// Bounds on every value that the tree takes while its slots stay within theirs. This refutes a constraint
/// such as A * B * C <= 64 before all of its knobs are chosen.
Interval bound(const Node& node, std::span<const Interval> slots);

}  // namespace kf::expr
