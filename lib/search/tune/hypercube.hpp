#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "search/tune/history.hpp"
#include "search/tune/knob_scale.hpp"

namespace kf {

/// Latin hypercube sampling under constraints: each run of `size` points spreads evenly over every knob.
class Hypercube {
 public:
  /// A value that is no power of two gets `uneven_share` of the room of one that is.
  Hypercube(const Space& space, std::size_t size, double uneven_share = 1);

  /// A valid, untried point. Empty if none turned up.
  std::optional<Point> next(const History& history, Random& random);

 private:
  void deal(Random& random);
  std::optional<Point> nearest_valid(const Point& wish, const History& history, Random& random) const;

  const Space& space_;
  std::vector<KnobScale> scales_;
  std::size_t size_;
  double uneven_share_;
  std::vector<Point> waiting_;
};

}  // namespace kf
