#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace kf {

/// Every way to take one value from each list.
template <std::size_t Count>
std::vector<std::array<std::int64_t, Count>> gemm_choices(
    const std::array<std::vector<std::int64_t>, Count>& lists) {
  std::vector<std::array<std::int64_t, Count>> choices(1);
  for (std::size_t place = 0; place < Count; ++place) {
    std::vector<std::array<std::int64_t, Count>> longer;
    for (auto choice : choices) {
      for (const std::int64_t value : lists[place]) {
        choice[place] = value;
        longer.push_back(choice);
      }
    }
    choices = std::move(longer);
  }
  return choices;
}

}  // namespace kf
