#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// A pointwise computation as a list of steps, each of which reads only earlier ones.
struct Formula {
  struct Step {
    enum class Kind : std::uint8_t { number, name, call };

    Kind kind = Kind::number;
    float number = 0;
    std::string function;  ///< An operator or a function of formula_functions().
    /// The steps that a call reads; for a name, its index in `names`.
    std::vector<std::size_t> operands;
  };

  std::vector<std::string> names;  ///< The free names, in order of first use.
  std::vector<Step> steps;
  std::size_t result = 0;
};

/// Parses assignments and a final expression, such as "t = x + 1; t * sigmoid(t)".
/// Throws bad_input with the column and the cause.
Formula parse_formula(std::string_view text);

/// Whether a formula can refer to something by this name.
bool is_formula_name(std::string_view name);

struct FormulaFunction {
  std::size_t arity = 1;
  /// An expression for both CUDA and OpenCL C. {0}, {1} and {2} are operands; {f} ends a real literal.
  std::string_view code;
};

/// Operators go by their symbols, and negation by "neg".
const std::map<std::string, FormulaFunction>& formula_functions();

struct FormulaDialect {
  bool is_f64 = false;
  std::string qualifier;  ///< Of a device function.
  std::string infinity;
  std::map<std::string, std::string_view> overrides;  ///< In place of FormulaFunction::code.
};

/// A device function with one parameter for each of the formula's names. It holds none of the user's text.
std::string formula_code(const Formula& formula, std::string_view name, const FormulaDialect& dialect);

}  // namespace kf
