#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kf/space.hpp"

namespace kf {

/// What can be told of one knob from its values alone. A "value" here is an index into `Knob::values`.
struct KnobScale {
  explicit KnobScale(const Knob& knob);
  std::size_t size() const { return sorted.size(); }
  /// 0 for the least value and 1 for the greatest.
  float position(std::uint32_t value) const;

  bool is_ordered = false;            ///< Whether all values are numbers; otherwise they are categories.
  std::vector<std::uint32_t> sorted;  ///< The values, least first.
  std::vector<std::uint32_t> rank;    ///< Each value's place in `sorted`.
  /// For each value, whether it is no power of two. Empty unless the knob is a count with more than four
  /// values, of both kinds. Warps, cache lines and most problem sizes are powers of two, so this tends to
  /// matter.
  std::vector<bool> is_uneven;
};

std::vector<KnobScale> make_scales(const std::vector<Knob>& knobs);

/// Empty for a string.
std::optional<double> as_number(const KnobValue& value);

}  // namespace kf
