#pragma once

#include <vector>

namespace kf {

/// `values` must not be empty.
double median(std::vector<double> values);

/// A 99% lower confidence bound on the median of `baseline[i] / candidate[i]`. It comes from the sign test,
/// which assumes nothing of how times are distributed. 0 if there are too few pairs for any bound.
double speedup_lower_bound(const std::vector<double>& baseline, const std::vector<double>& candidate);

}  // namespace kf
