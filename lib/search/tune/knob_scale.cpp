#include "search/tune/knob_scale.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace kf {
namespace {

std::vector<bool> find_uneven(const Knob& knob) {
  std::vector<bool> is_uneven;
  for (const KnobValue& value : knob.values) {
    const auto* count = std::get_if<std::int64_t>(&value);
    if (count == nullptr || *count < 0) return {};
    is_uneven.push_back(std::popcount(static_cast<std::uint64_t>(*count)) > 1);
  }
  const std::size_t uneven = std::ranges::count(is_uneven, true);
  if (is_uneven.size() <= 4 || uneven == 0 || uneven == is_uneven.size()) return {};
  return is_uneven;
}

}  // namespace

KnobScale::KnobScale(const Knob& knob)
    : is_ordered(
          std::ranges::all_of(knob.values, [](const auto& value) { return as_number(value).has_value(); })),
      sorted(knob.values.size()),
      rank(knob.values.size()),
      is_uneven(find_uneven(knob)) {
  std::iota(sorted.begin(), sorted.end(), 0U);
  if (is_ordered) {
    std::ranges::stable_sort(sorted, {}, [&](std::uint32_t value) { return *as_number(knob.values[value]); });
  }
  for (std::uint32_t place = 0; place < sorted.size(); ++place) rank[sorted[place]] = place;
}

float KnobScale::position(std::uint32_t value) const {
  return size() < 2 ? 0 : static_cast<float>(rank[value]) / static_cast<float>(size() - 1);
}

std::vector<KnobScale> make_scales(const std::vector<Knob>& knobs) {
  return {knobs.begin(), knobs.end()};
}

std::optional<double> as_number(const KnobValue& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

}  // namespace kf
