#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/expr/lexer.hpp"
#include "task/expr/term.hpp"
#include "task/limits.hpp"
#include "task/source/brackets.hpp"
#include "task/source/directive_context.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

/// Such as 0.5f or 4u, whose suffix matters to the compiler.
bool is_suffixed_number(std::string_view item) {
  if (item.starts_with('-')) item.remove_prefix(1);
  if (item.empty() || !is_digit(item[0]) || expr::leading_token(item) != item) return false;
  const std::string_view suffixes = to_lower(item).starts_with("0x") ? "uUlL" : "uUlLfF";
  return suffixes.find(item.back()) != std::string_view::npos;
}

/// Such as `__half`, `unsigned int` or `cuda::std::complex<float>`.
bool is_bare_words(std::string_view item) {
  const std::string_view word = leading_word(item);
  if (!is_identifier(word) || expr::is_reserved_word(word)) return false;
  return std::ranges::all_of(item, [](char letter) {
    return is_word_letter(letter) || std::string_view(" :<>,.").find(letter) != std::string_view::npos;
  });
}

KnobValue to_knob_value(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value.data)) return *integer;
  if (const auto* real = std::get_if<double>(&value.data)) return *real;
  const auto* text = std::get_if<std::string>(&value.data);
  if (text == nullptr)
    fail_input("a knob's value cannot be a list, as {} is", abbreviate(describe(value), 40));
  if (text->ends_with('\\')) fail_input("a knob's value cannot end in a backslash");
  return *text;
}

expr::List evaluate_knob_item(std::string_view item, const DirectiveContext& context) {
  constexpr std::string_view remedy =
      "a knob's values are constants; derive a value with `let`, or limit them with `require`";
  if (context.scope.has_value(item)) fail_input("{} cannot be a value: {}", item, remedy);
  if (is_suffixed_number(item) || is_bare_words(item)) return {Value{std::string(item)}};
  const Expression expression = Expression::parse(item, context.place);
  if (!expression.names().empty()) {
    expression.fail(fmt::format("\"{}\" has no value here: {}. Quote source text, and start a remark with #",
                                *expression.names().begin(), remedy));
  }
  Value value = expression.evaluate({});
  if (auto* list = std::get_if<expr::List>(&value.data)) return std::move(*list);
  return {std::move(value)};
}

/// Equal for 2 and 2.0.
KnobValue identity_of(const KnobValue& value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || std::abs(*real) >= 0x1p63 || *real != std::floor(*real)) return value;
  return static_cast<std::int64_t>(*real);
}

}  // namespace

std::vector<KnobValue> parse_knob_values(std::string_view text, const DirectiveContext& context) {
  std::size_t total = 0;
  for (const Knob& knob : context.directives.rules.knobs) total += knob.values.size();
  std::vector<KnobValue> values;
  std::set<KnobValue> seen;
  for (const std::string_view item : split_items(text, Angles::brackets)) {
    for (const Value& value : evaluate_knob_item(item, context)) {
      if (++total > limits::knob_values)
        fail_input("the knobs have more values than the limit of {}", limits::knob_values);
      KnobValue knob_value = to_knob_value(value);
      if (seen.insert(identity_of(knob_value)).second) values.push_back(std::move(knob_value));
    }
  }
  if (values.empty()) fail_input("a knob needs at least one value");
  return values;
}

}  // namespace kf
