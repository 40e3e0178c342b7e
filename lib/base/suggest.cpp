#include "base/suggest.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace kf {
namespace {

constexpr std::size_t longest_word = 100;

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(left[i - 1])) ==
           std::tolower(static_cast<unsigned char>(right[j - 1]));
  };
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= left.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

bool is_close_to(std::string_view word, std::string_view known) {
  word = word.substr(0, longest_word);
  return edit_distance(word, known) <= (word.size() + 1) / 3;
}

std::string suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return {};
  word = word.substr(0, longest_word);
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const std::string& other) { return edit_distance(word, other); });
  if (is_close_to(word, *nearest)) return fmt::format("; did you mean \"{}\"?", *nearest);
  return fmt::format("; expected one of: {}", fmt::join(known, ", "));
}

}  // namespace kf
