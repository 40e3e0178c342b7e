#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "kf/space.hpp"

namespace kf {

Point default_point(const std::vector<Knob>& knobs);
/// Knobs missing from `values` take their default. Empty if a name or a value is not among the knobs'.
std::optional<Point> find_point(const std::vector<Knob>& knobs, const KnobValues& values);

/// {"BLOCK": 128, "VEC": 4}, in the knobs' order.
Json knobs_to_json(const std::vector<Knob>& knobs, const Point& point);
KnobValues knobs_from_json(const Json& json);
/// As it stands in source code: 4, 0.5, __half.
std::string spell_knob_value(const KnobValue& value);
/// "BLOCK=128 VEC=4"
std::string describe_knobs(const std::vector<Knob>& knobs, const Point& point);

}  // namespace kf
