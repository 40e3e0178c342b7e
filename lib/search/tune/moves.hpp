#pragma once

#include <cstddef>
#include <vector>

#include "search/tune/history.hpp"
#include "search/tune/knob_scale.hpp"

namespace kf {

/// Ways to get from good points to others that may be better. What they return may be tried already.
class Moves {
 public:
  explicit Moves(const Space& space);

  /// Valid points that differ in one knob. Of a knob with very many values, only the near ones and a sample.
  std::vector<Point> neighbours(const Point& point, Random& random) const;
  /// Untried points one short step from the fastest results; before any result, from the running points.
  std::vector<Point> next_to_leaders(const History& history) const;
  /// Up to `count` valid, untried children, by crossover and mutation, of the `parents` fastest results.
  std::vector<Point> offspring(const History& history, std::size_t parents, std::size_t count,
                               Random& random) const;

 private:
  void mutate(Point& point, Random& random) const;

  const Space& space_;
  std::vector<KnobScale> scales_;
  std::vector<std::size_t> free_knobs_;  ///< Those with more than one value.
};

}  // namespace kf
