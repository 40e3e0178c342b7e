#include "search/tune/shape_distance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace kf {
namespace {

double size_distance(std::int64_t left, std::int64_t right) {
  const auto magnitude = [](std::int64_t size) {
    return std::log2(std::max(static_cast<double>(size), 1.0));
  };
  // No vector load is wider than 16 elements.
  const auto alignment = [](std::int64_t size) {
    return std::countr_zero(static_cast<std::uint64_t>(size) | 16U);
  };
  return std::abs(magnitude(left) - magnitude(right)) + 0.4 * std::abs(alignment(left) - alignment(right));
}

}  // namespace

double shape_distance(const Sizes& left, const Sizes& right) {
  constexpr double unshared_distance = 2;
  double squares = 0;
  std::size_t shared = 0;
  for (const auto& [name, size] : left) {
    const auto other = right.find(name);
    if (other == right.end()) continue;
    ++shared;
    squares += std::pow(size_distance(size, other->second), 2);
  }
  const auto unshared = static_cast<double>(left.size() + right.size() - 2 * shared);
  return std::sqrt(squares + unshared * unshared_distance * unshared_distance);
}

}  // namespace kf
