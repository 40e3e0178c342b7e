#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "search/tune/moves.hpp"
#include "search/tune/surrogate.hpp"

namespace kf {

/// Looks for the most promising untried point without listing the space. It lasts for one proposal.
class Shortlist {
 public:
  Shortlist(Surrogate& surrogate, const History& history, Random& random, float boldness)
      : surrogate_(surrogate), history_(history), random_(random), boldness_(boldness) {}

  /// Takes valid points, and passes over those that are tried.
  void consider(std::vector<Point> points);
  void consider_samples(const Space& space, std::size_t count);
  /// Climbs from the leaders, through their neighbours, to peaks of promise.
  void climb(const Moves& moves);
  /// The most promising first.
  std::vector<Point> leaders(std::size_t count);

 private:
  struct Entry {
    double promise = 0;
    Point point;
    bool is_expanded = false;
  };

  std::span<Entry> sort_leaders(std::size_t count);

  Surrogate& surrogate_;
  const History& history_;
  Random& random_;
  float boldness_;
  PointSet seen_;
  std::vector<Entry> entries_;
};

}  // namespace kf
