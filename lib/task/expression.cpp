#include "task/expression.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/expr/interpreter.hpp"
#include "task/words.hpp"

namespace kf {

struct Expression::Parsed {
  std::string text;
  std::string place;
  expr::Tree tree;
  std::set<std::string> names;
};

namespace {

template <typename Convert>
auto evaluate_as(const Expression& expression, const Bindings& bindings, Convert convert) {
  try {
    expr::Interpreter interpreter(bindings);
    return convert(interpreter, interpreter.evaluate(*expression.tree()));
  } catch (const Error& error) {
    expression.fail(error.what(), bindings);
  }
}

}  // namespace

Value to_value(const KnobValue& value) {
  return std::visit([](const auto& content) { return Value{content}; }, value);
}

Bindings to_bindings(const Sizes& sizes) {
  Bindings bindings;
  for (const auto& [name, size] : sizes) bindings.emplace(name, Value{size});
  return bindings;
}

std::string describe(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value.data)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value.data)) {
    const std::string digits = fmt::format("{}", *real);
    return digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits;
  }
  if (const auto* text = std::get_if<std::string>(&value.data)) {
    std::string quoted = "\"";
    for (const char letter : *text) {
      if (letter == '"' || letter == '\\') quoted += '\\';
      quoted += letter;
    }
    return quoted + '"';
  }
  std::vector<std::string> items;
  for (const Value& item : std::get<expr::List>(value.data)) items.push_back(describe(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

Expression Expression::parse(std::string_view text, std::string place) {
  const auto parsed = std::make_shared<Parsed>();
  parsed->text = trim(text);
  parsed->place = std::move(place);
  Expression expression;
  expression.parsed_ = parsed;
  try {
    parsed->tree = expr::parse_tree(text);
  } catch (const Error& error) {
    expression.fail(error.what());
  }
  parsed->names = expr::free_names(*parsed->tree);
  return expression;
}

const std::string& Expression::text() const {
  return parsed_->text;
}
const std::string& Expression::place() const {
  return parsed_->place;
}
const std::set<std::string>& Expression::names() const {
  return parsed_->names;
}
const expr::Tree& Expression::tree() const {
  return parsed_->tree;
}

void Expression::check_names(const std::vector<std::string>& known) const {
  for (const std::string& name : names()) {
    if (!has_item(known, name)) fail(fmt::format("unknown name \"{}\"{}", name, suggest(name, known)));
  }
}

Value Expression::evaluate(const Bindings& bindings) const {
  return evaluate_as(*this, bindings,
                     [](expr::Interpreter& owner, expr::Term term) { return owner.copy(term); });
}

bool Expression::holds(const Bindings& bindings) const {
  return evaluate_as(*this, bindings, [](expr::Interpreter&, expr::Term term) { return term.is_true(); });
}

double Expression::number(const Bindings& bindings) const {
  return evaluate_as(*this, bindings, [](expr::Interpreter&, expr::Term term) { return to_real(term); });
}

std::int64_t Expression::integer(const Bindings& bindings) const {
  return evaluate_as(*this, bindings, [](expr::Interpreter&, expr::Term term) { return to_integer(term); });
}

void Expression::fail(std::string_view cause, const Bindings& bindings) const {
  std::string values;
  for (const std::string& name : names()) {
    const auto found = bindings.find(name);
    if (found != bindings.end())
      values += fmt::format(" {}={}", name, abbreviate(describe(found->second), 60));
  }
  if (text().empty()) fail_input("{}: {}", place(), cause);
  fail_input("{}: `{}`{}{}: {}", place(), abbreviate(text()), values.empty() ? "" : " with", values, cause);
}

}  // namespace kf
