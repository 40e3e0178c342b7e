#include "search/measured/measured_space.hpp"

#include <utility>

namespace kf {

MeasuredSpace::MeasuredSpace(std::vector<Knob> knobs, std::vector<Observation> rows)
    : knobs_(std::move(knobs)), rows_(std::move(rows)) {
  for (std::size_t row = 0; row < rows_.size(); ++row) row_of_.emplace(rows_[row].point, row);
}

std::optional<Point> MeasuredSpace::sample(Random& random) const {
  if (rows_.empty()) return std::nullopt;
  return rows_[random() % rows_.size()].point;
}

std::optional<Point> MeasuredSpace::next(const std::optional<Point>& previous) const {
  const std::size_t row = previous ? row_of_.at(*previous) + 1 : 0;
  if (row == rows_.size()) return std::nullopt;
  return rows_[row].point;
}

std::optional<double> MeasuredSpace::optimum_us() const {
  std::optional<double> optimum;
  for (const Observation& row : rows_) {
    if (row.time_us && (!optimum || *row.time_us < *optimum)) optimum = row.time_us;
  }
  return optimum;
}

Prior MeasuredSpace::as_prior() const {
  Prior prior{.same_device = false};
  for (const Observation& row : rows_) {
    Prior::Sample& sample = prior.samples.emplace_back(Prior::Sample{.time_us = row.time_us});
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      sample.knobs.emplace(knobs_[knob].name, knobs_[knob].values[row.point[knob]]);
    }
  }
  return prior;
}

}  // namespace kf
