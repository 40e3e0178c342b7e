#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kf/search_strategy.hpp"

namespace kf {

struct PointHash {
  std::size_t operator()(const Point& point) const noexcept;
};

using PointSet = std::unordered_set<Point, PointHash>;

/// Every point that one search has handed out or heard of, with the results so far.
class History {
 public:
  bool is_new(const Point& point) const { return !places_.contains(point); }
  /// Marks a new point as running.
  void claim(const Point& point);
  /// Replaces an earlier result for the same point. A time that is not positive and finite is a failure.
  void record(Observation observation);

  /// In the order in which they were first told.
  const std::vector<Observation>& results() const { return results_; }
  /// Claimed, but not yet told.
  const std::vector<Point>& running() const { return running_; }
  std::size_t claimed() const { return places_.size(); }
  /// Up to `count` of the results that succeeded, as indices into `results`, fastest first.
  std::vector<std::size_t> fastest(std::size_t count) const;

 private:
  std::unordered_map<Point, std::optional<std::size_t>, PointHash> places_;  ///< Indices into `results_`.
  std::vector<Observation> results_;
  std::vector<Point> running_;
};

}  // namespace kf
