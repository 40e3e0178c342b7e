#include "profile/rules/sentence.hpp"

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "profile/quantities.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

std::string say_value(const Value& value, const std::string& style) {
  if (const auto* text = std::get_if<std::string>(&value.data)) return *text;
  const std::optional<double> number = as_number(value);
  if (!number) return describe(value);
  if (style == "%") return say_share(*number);
  if (style == "bytes") return say_amount(*number, "B");
  return style == "us" ? say_time(*number) : say_number(*number);
}

}  // namespace

Sentence::Sentence(const JsonField& field, const std::vector<std::string>& known_names) {
  const std::string text = field.text();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_doubled = (text[at] == '{' || text[at] == '}') && text[at + 1] == text[at];
    if (is_doubled || text[at] != '{') {
      ending_ += text[is_doubled ? ++at : at];
      continue;
    }
    const std::size_t end = text.find('}', at);
    if (end == std::string::npos) field.fail("a { is never closed; write {{ for the brace itself");
    const std::string hole = text.substr(at + 1, end - at - 1);
    const std::size_t colon = hole.rfind(':');
    const std::string style = colon == std::string::npos ? "" : hole.substr(colon + 1);
    if (!is_one_of(style, {"", "%", "bytes", "us"}))
      field.fail(fmt::format("unknown style \"{}\"{}", style, suggest(style, {"%", "bytes", "us"})));
    holes_.push_back(
        {std::exchange(ending_, {}), Expression::parse(hole.substr(0, colon), field.place()), style});
    holes_.back().value.check_names(known_names);
    at = end;
  }
}

std::string Sentence::fill(const Metrics& metrics) const {
  std::string text;
  for (const Hole& hole : holes_) {
    const std::optional<Value> value = metrics.evaluate(hole.value);
    text += hole.text_before + (value ? say_value(*value, hole.style) : "(unknown)");
  }
  return text + ending_;
}

}  // namespace kf
