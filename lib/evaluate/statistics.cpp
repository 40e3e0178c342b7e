#include "evaluate/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace kf {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double speedup_lower_bound(const std::vector<double>& baseline, const std::vector<double>& candidate) {
  constexpr double risk = 0.01;
  std::vector<double> ratios(baseline.size());
  std::ranges::transform(baseline, candidate, ratios.begin(), std::divides());
  std::ranges::sort(ratios);
  // The true median lies below ratios[k] only if at most k of the n ratios fell below it.
  const auto count = static_cast<double>(ratios.size());
  double bound = 0;
  double chance_of_k = std::pow(0.5, count);
  double chance_of_at_most_k = chance_of_k;
  for (std::size_t k = 0; chance_of_at_most_k <= risk && k < ratios.size(); ++k) {
    bound = ratios[k];
    chance_of_k *= (count - static_cast<double>(k)) / static_cast<double>(k + 1);
    chance_of_at_most_k += chance_of_k;
  }
  return bound;
}

}  // namespace kf
