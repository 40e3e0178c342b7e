#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

#include "kf/search_strategy.hpp"
#include "search/tune/history.hpp"

namespace kf {

/// A space whose every valid point has been timed.
class MeasuredSpace final : public Space {
 public:
  /// The rows' points must be distinct.
  MeasuredSpace(std::vector<Knob> knobs, std::vector<Observation> rows);

  const std::vector<Knob>& knobs() const override { return knobs_; }
  bool is_valid(const Point& point) const override { return row_of_.contains(point); }
  std::optional<Point> sample(Random& random) const override;
  std::optional<Point> next(const std::optional<Point>& previous) const override;
  SpaceSize size() const override { return {.valid = static_cast<double>(rows_.size())}; }

  /// `point` must be valid.
  const Observation& measure(const Point& point) const { return rows_[row_of_.at(point)]; }
  /// Empty if every point failed.
  std::optional<double> optimum_us() const;
  Prior as_prior() const;

 private:
  std::vector<Knob> knobs_;
  std::vector<Observation> rows_;
  std::unordered_map<Point, std::size_t, PointHash> row_of_;
};

}  // namespace kf
