#include "search/tune/merit.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

/// Tukey's approximation; an error of 1% is nothing to a rank.
double normal_quantile(double probability) {
  return 4.91 * (std::pow(probability, 0.14) - std::pow(1 - probability, 0.14));
}

}  // namespace

Eigen::VectorXf rank_scores(const std::vector<double>& times) {
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  Eigen::VectorXf scores(times.size());
  for (Eigen::Index index = 0; index < scores.size(); ++index) {
    const auto equal = std::ranges::equal_range(sorted, times[index]);
    const double slower =
        static_cast<double>(sorted.end() - equal.end()) + 0.5 * static_cast<double>(equal.size());
    scores[index] = static_cast<float>(normal_quantile(slower / static_cast<double>(times.size())));
  }
  return scores;
}

Eigen::VectorXf merits(const std::vector<double>& times) {
  if (times.empty()) return {};
  const double least = std::ranges::min(times);
  Eigen::VectorXf speeds(times.size());
  for (Eigen::Index index = 0; index < speeds.size(); ++index) speeds[index] = least / times[index];
  // Ranks alone make much of noise on a plateau; speeds alone say nothing while most points are very slow.
  return centred_unit(0.6F * centred_unit(rank_scores(times)) + 0.4F * centred_unit(speeds)) *
         std::sqrt(static_cast<float>(times.size()));
}

Eigen::VectorXf centred_unit(const Eigen::VectorXf& values) {
  if (values.size() == 0) return values;
  const Eigen::VectorXf centred = values.array() - values.mean();
  return centred / std::max(centred.norm(), 1e-4F);
}

}  // namespace kf
