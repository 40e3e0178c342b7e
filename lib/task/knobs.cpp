#include "task/knobs.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/expr/term.hpp"

namespace kf {

Point default_point(const std::vector<Knob>& knobs) {
  Point point(knobs.size(), 0);
  return point;
}

std::optional<Point> find_point(const std::vector<Knob>& knobs, const KnobValues& values) {
  Point point = default_point(knobs);
  for (const auto& [name, value] : values) {
    const auto knob = std::ranges::find(knobs, name, &Knob::name);
    if (knob == knobs.end()) return std::nullopt;
    const Value wanted = to_value(value);
    // 2 and 2.0 are one value, since JSON writers elsewhere do not keep them apart.
    const auto found = std::ranges::find_if(knob->values, [&](const KnobValue& offered) {
      return std::is_eq(expr::compare(expr::Term::borrow(to_value(offered)), expr::Term::borrow(wanted)));
    });
    if (found == knob->values.end()) return std::nullopt;
    point[knob - knobs.begin()] = static_cast<std::uint32_t>(found - knob->values.begin());
  }
  return point;
}

Json knobs_to_json(const std::vector<Knob>& knobs, const Point& point) {
  Json json = Json::object();
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    std::visit([&](const auto& value) { json[knobs[i].name] = value; }, knobs[i].values.at(point.at(i)));
  }
  return json;
}

KnobValues knobs_from_json(const Json& json) {
  if (!json.is_object()) fail_input("knob values must be an object, such as {{\"BLOCK\": 128}}");
  KnobValues values;
  for (const auto& [name, value] : json.items()) {
    if (value.is_string()) {
      values[name] = value.get<std::string>();
    } else if (value.is_number_float()) {
      values[name] = value.get<double>();
    } else if (value.is_number()) {
      values[name] = value.get<std::int64_t>();
    } else if (value.is_boolean()) {
      values[name] = std::int64_t{value.get<bool>() ? 1 : 0};
    } else {
      fail_input("the value of knob {} must be a number or a text, not {}", name, value.type_name());
    }
  }
  return values;
}

std::string spell_knob_value(const KnobValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : describe(to_value(value));
}

std::string describe_knobs(const std::vector<Knob>& knobs, const Point& point) {
  std::string text;
  for (std::size_t i = 0; i < knobs.size(); ++i) {
    text += fmt::format("{}{}={}", i == 0 ? "" : " ", knobs[i].name,
                        spell_knob_value(knobs[i].values.at(point.at(i))));
  }
  return text;
}

}  // namespace kf
