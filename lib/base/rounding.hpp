#pragma once

#include <type_traits>

namespace kf {

/// How many pieces of `step` cover `count`, which is not negative.
template <typename Whole>
constexpr Whole divide_up(Whole count, std::type_identity_t<Whole> step) {
  return (count + step - 1) / step;
}

template <typename Whole>
constexpr Whole round_up(Whole count, std::type_identity_t<Whole> step) {
  return divide_up(count, step) * step;
}

}  // namespace kf
