#pragma once

// The standard's distributions differ between libraries; with these, a seed means the same everywhere.

#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#include "kf/space.hpp"

namespace kf {

inline std::size_t draw_below(Random& random, std::size_t limit) {
  return random() % limit;
}

/// Strictly between 0 and 1.
inline double draw_fraction(Random& random) {
  return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
}

inline double draw_normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log(draw_fraction(random)));
  return radius * std::cos(2 * std::numbers::pi * draw_fraction(random));
}

template <typename T>
void shuffle_items(std::vector<T>& items, Random& random) {
  for (std::size_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[draw_below(random, left)]);
  }
}

}  // namespace kf
