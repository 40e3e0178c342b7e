#pragma once

#include "kf/kernel_template.hpp"
#include "task/data_type.hpp"

namespace kf {

/// Bounds on the limit for |actual - expected| / (|expected| + typical |expected|). All are 0 for integers.
struct ToleranceBounds {
  double floor = 0;    ///< Every kernel gets this much.
  double ceiling = 0;  ///< The most that the starting kernel's own error can earn.
  double outer = 0;    ///< The most that long sums and ill-conditioned inputs can earn.
};

ToleranceBounds tolerance_bounds(DataType output, Precision precision);

/// What summing `terms` values in another order can change. Rounding errors mostly cancel; with
/// `may_be_biased` they are taken to pile up, as they do when the terms are nearly equal or far below the
/// running sum.
double reordering_error(DataType output, double terms, bool may_be_biased);

/// An absolute error that never counts: a device may flush values below the normal range.
double underflow_slack(DataType output);

}  // namespace kf
