#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/recipe.hpp"

namespace kf {

/// Writes a recipe's formulas as C, with the helpers of assets/arithmetic.h. Throws bad_input for one that
/// builds a list from values that the recipe leaves open.
class CExpressions {
 public:
  struct Text {
    /// A text stands as a number of its own, which is enough to compare it with another.
    enum class Kind : std::uint8_t { whole, real, text };
    std::string code;
    Kind kind = Kind::whole;
  };

  explicit CExpressions(const Recipe& recipe);

  /// The variable that holds a slot.
  const Text& variable(std::size_t slot) const { return slots_.at(slot); }
  /// Gives the let's slot its type.
  Text define_let(std::size_t index);

  Text any(const OpenValue& formula);
  std::string whole(const OpenValue& formula);
  /// The bits that a kernel reads.
  std::string encode(const OpenValue& formula, DataType type);
  static std::string decode(const std::string& bits, DataType type);

 private:
  Text write(const expr::Node& node);
  Text write_constant(const Value& value);
  Text write_operator(expr::Op op, const Text& left, const Text& right);
  Text write_call(std::string_view name, std::vector<Text> arguments);
  Text write_list_call(std::string_view name, const std::vector<Text>& items);
  std::vector<Text> items_of(const expr::Node& list);

  const Recipe& recipe_;
  std::vector<Text> slots_;
  std::map<std::string, std::size_t> texts_;
};

/// In quotes, and safe whatever it holds.
std::string c_string(std::string_view text);
/// Safe on one line inside a comment of either kind.
std::string c_comment_text(std::string_view text);

}  // namespace kf
