#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kf/space.hpp"

namespace kf {

namespace expr {
struct Node;
}

/// What an expression yields. Booleans are 0 and 1.
struct Value {
  std::variant<std::int64_t, double, std::string, std::vector<Value>> data;
  bool operator==(const Value&) const = default;
};

using Bindings = std::map<std::string, Value, std::less<>>;

Value to_value(const KnobValue& value);
Bindings to_bindings(const Sizes& sizes);
/// As an expression would spell it: 4, 0.5, 2.0, "half", [1, 2].
std::string describe(const Value& value);

/// An immutable, parsed expression; cheap to copy and safe to share between threads.
/// Parsing and evaluating throw bad_input with the place, the text and the cause.
class Expression {
 public:
  /// `place` opens every message, such as "softmax.cu:12".
  static Expression parse(std::string_view text, std::string place);

  const std::string& text() const;
  const std::string& place() const;
  /// The free names.
  const std::set<std::string>& names() const;
  /// Throws, with a suggestion, if a free name is not among `known`.
  void check_names(const std::vector<std::string>& known) const;
  const std::shared_ptr<const expr::Node>& tree() const;

  Value evaluate(const Bindings& bindings) const;
  bool holds(const Bindings& bindings) const;
  double number(const Bindings& bindings) const;
  /// A fraction is an error that suggests cdiv.
  std::int64_t integer(const Bindings& bindings) const;

  /// Throws bad_input with the place, the text, `cause`, and the values that `bindings` gives the names.
  [[noreturn]] void fail(std::string_view cause, const Bindings& bindings = {}) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace kf
