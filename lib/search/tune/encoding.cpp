#include "search/tune/encoding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kf {

Encoding::Encoding(const std::vector<Knob>& knobs) {
  for (std::size_t index = 0; index < knobs.size(); ++index) add_knob(index, knobs[index]);
  // Among very many knobs most matter little; at full weight, no two points would seem related.
  constexpr float most_weight = 4;
  const float total = std::accumulate(typical_weights_.begin(), typical_weights_.end(), 0.0F);
  for (float& weight : typical_weights_) weight *= std::min(1.0F, most_weight / total);
}

void Encoding::add_knob(std::size_t index, const Knob& knob) {
  const KnobScale scale(knob);
  if (scale.size() < 2) return;
  const auto tabulate = [&](auto function) {
    Table table{index, std::vector<float>(scale.size())};
    for (std::uint32_t value = 0; value < scale.size(); ++value) table.by_value[value] = function(value);
    return table;
  };
  const auto add_feature = [&](float typical_weight, auto function) {
    features_.push_back(tabulate(function));
    typical_weights_.push_back(typical_weight);
  };

  // Any one value of an ordered knob may also be a case of its own, as when it makes registers spill.
  const bool is_choice = !scale.is_ordered || scale.size() == 2;
  add_feature(is_choice ? 0.32F : 0.03F, [](std::uint32_t value) { return static_cast<float>(value); });
  if (is_choice) return;

  const auto offset = [&](std::uint32_t value) { return scale.position(value) - 0.5F; };
  add_feature(0.1F * std::sqrt(std::min(static_cast<float>(scale.size()), 64.0F)), offset);
  offsets_.push_back(tabulate(offset));
  extremes_.push_back(
      tabulate([&](std::uint32_t value) { return 4 * offset(value) * offset(value) - 0.5F; }));
  if (scale.is_uneven.empty()) return;

  // Small counts are mostly unroll factors and stages, which suffer less from being uneven.
  const float cost = *as_number(knob.values[scale.sorted.back()]) > 20 ? 1 : 0.5F;
  add_feature(0.1F, [&](std::uint32_t value) { return scale.is_uneven[value] ? 1.0F : 0.0F; });
  uneven_costs_.push_back(
      tabulate([&](std::uint32_t value) { return scale.is_uneven[value] ? cost : 0.0F; }));
}

Eigen::VectorXf Encoding::sum(std::span<const Table> tables, std::span<const Point> points) {
  Eigen::VectorXf sums = Eigen::VectorXf::Zero(std::ssize(points));
  for (const Table& table : tables) {
    for (Eigen::Index row = 0; row < sums.size(); ++row) sums[row] += table.by_value[points[row][table.knob]];
  }
  return sums;
}

Eigen::MatrixXf Encoding::features(std::span<const Point> points) const {
  Eigen::MatrixXf matrix(points.size(), features_.size());
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    matrix.col(column) = sum({&features_[column], 1}, points);
  }
  return matrix;
}

Eigen::MatrixXf Encoding::trends(std::span<const Point> points) const {
  const float share = 4 / std::max(static_cast<float>(offsets_.size()), 4.0F);
  Eigen::MatrixXf matrix(points.size(), 3);
  matrix.col(0) = sum(uneven_costs_, points);
  matrix.col(1) = sum(extremes_, points);
  matrix.col(2) = share * sum(offsets_, points).cwiseAbs2();
  return matrix;
}

std::vector<GaussianProcess::Slope> Encoding::typical_slopes() {
  // Uneven counts are slower. A knob is a little likelier to be best at an end of its range. All knobs small
  // leaves the device idle, and all knobs large runs it out of registers.
  return {{-1.1F, 0.5F}, {0.1F, 0.25F}, {-0.3F, 0.3F}};
}

}  // namespace kf
