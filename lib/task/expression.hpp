#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kf {

/// What an expression yields. Booleans are 0 and 1.
struct Value {
  std::variant<std::int64_t, double, std::string, std::vector<Value>> data;
  bool operator==(const Value&) const = default;
};

using Bindings = std::map<std::string, Value, std::less<>>;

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

  Value evaluate(const Bindings& bindings) const;
  bool holds(const Bindings& bindings) const;
  double number(const Bindings& bindings) const;
  /// A fraction is an error that suggests cdiv.
  std::int64_t integer(const Bindings& bindings) const;

 private:
  struct Parsed;
  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace kf
