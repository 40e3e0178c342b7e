#include <fmt/args.h>
#include <fmt/ranges.h>

#include <cmath>

#include "task/operations/formula.hpp"

namespace kf {
namespace {

std::string formula_literal(float number, const FormulaDialect& dialect) {
  if (std::isinf(number)) return dialect.infinity;
  std::string text = dialect.is_f64 ? fmt::format("{}", double{number}) : fmt::format("{}", number);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return dialect.is_f64 ? text : text + 'F';
}

std::string formula_step_code(const Formula::Step& step, const FormulaDialect& dialect) {
  if (step.kind == Formula::Step::Kind::number) return formula_literal(step.number, dialect);
  if (step.kind == Formula::Step::Kind::name) return fmt::format("v{}", step.operands.front());
  fmt::dynamic_format_arg_store<fmt::format_context> operands;
  for (const std::size_t operand : step.operands) operands.push_back(fmt::format("t{}", operand));
  operands.push_back(fmt::arg("f", dialect.is_f64 ? "" : "F"));
  const auto special = dialect.overrides.find(step.function);
  return fmt::vformat(
      special != dialect.overrides.end() ? special->second : formula_functions().at(step.function).code,
      operands);
}

}  // namespace

// The functions follow PyTorch's definitions: min, max, clamp and relu pass NaN on.
const std::map<std::string, FormulaFunction>& formula_functions() {
  static const std::map<std::string, FormulaFunction> functions{
      {"+", {2, "{0} + {1}"}},
      {"-", {2, "{0} - {1}"}},
      {"*", {2, "{0} * {1}"}},
      {"/", {2, "{0} / {1}"}},
      {"<", {2, "{0} < {1}"}},
      {"<=", {2, "{0} <= {1}"}},
      {">", {2, "{0} > {1}"}},
      {">=", {2, "{0} >= {1}"}},
      {"==", {2, "{0} == {1}"}},
      {"!=", {2, "{0} != {1}"}},
      {"&&", {2, "{0} != 0 && {1} != 0"}},
      {"||", {2, "{0} != 0 || {1} != 0"}},
      {"!", {1, "{0} == 0"}},
      {"neg", {1, "-{0}"}},
      {"abs", {1, "fabs({0})"}},
      {"sign", {1, "({0} > 0) - ({0} < 0)"}},
      {"floor", {1, "floor({0})"}},
      {"ceil", {1, "ceil({0})"}},
      {"trunc", {1, "trunc({0})"}},
      {"round", {1, "rint({0})"}},
      {"isnan", {1, "{0} != {0}"}},
      {"sqrt", {1, "sqrt({0})"}},
      {"rsqrt", {1, "rsqrt({0})"}},
      {"pow", {2, "pow({0}, {1})"}},
      {"fmod", {2, "fmod({0}, {1})"}},
      {"exp", {1, "exp({0})"}},
      {"exp2", {1, "exp2({0})"}},
      {"expm1", {1, "expm1({0})"}},
      {"log", {1, "log({0})"}},
      {"log2", {1, "log2({0})"}},
      {"log10", {1, "log10({0})"}},
      {"log1p", {1, "log1p({0})"}},
      {"sin", {1, "sin({0})"}},
      {"cos", {1, "cos({0})"}},
      {"tan", {1, "tan({0})"}},
      {"atan", {1, "atan({0})"}},
      {"atan2", {2, "atan2({0}, {1})"}},
      {"tanh", {1, "tanh({0})"}},
      {"erf", {1, "erf({0})"}},
      {"min", {2, "{0} < {1} || {0} != {0} ? {0} : {1}"}},
      {"max", {2, "{0} > {1} || {0} != {0} ? {0} : {1}"}},
      {"clamp", {3, "{0} > {2} || {1} > {2} ? {2} : {0} < {1} ? {1} : {0}"}},
      {"where", {3, "{0} != 0 ? {1} : {2}"}},
      {"relu", {1, "{0} < 0 ? 0 : {0}"}},
      {"leaky_relu", {2, "{0} < 0 ? {0} * {1} : {0}"}},
      {"elu", {2, "{0} > 0 ? {0} : {1} * expm1({0})"}},
      {"sigmoid", {1, "1 / (1 + exp(-{0}))"}},
      {"silu", {1, "{0} / (1 + exp(-{0}))"}},
      {"gelu", {1, "0.5{f} * {0} * erfc({0} * -0.70710678118654752{f})"}},
      {"gelu_tanh", {1, "{0} / (1 + exp(-1.5957691216057308{f} * ({0} + 0.044715{f} * {0} * {0} * {0})))"}},
      {"softplus", {1, "fmax({0}, 0.0{f}) + log1p(exp(-fabs({0})))"}},
      {"mish", {1, "{0} * tanh(log1p(exp({0})))"}},
      {"hardsigmoid", {1, "{0} < -3 ? 0 : {0} > 3 ? 1 : ({0} + 3) * (1.0{f} / 6)"}},
      {"hardswish", {1, "{0} < -3 ? 0 : {0} > 3 ? {0} : {0} * ({0} + 3) * (1.0{f} / 6)"}},
  };
  return functions;
}

std::string formula_code(const Formula& formula, std::string_view name, const FormulaDialect& dialect) {
  const std::string_view real = dialect.is_f64 ? "double" : "float";
  std::vector<std::string> parameters;
  parameters.reserve(formula.names.size());
  for (std::size_t i = 0; i < formula.names.size(); ++i) parameters.push_back(fmt::format("{} v{}", real, i));
  std::string code =
      fmt::format("{} {} {}({}) {{\n", dialect.qualifier, real, name, fmt::join(parameters, ", "));
  for (std::size_t i = 0; i < formula.steps.size(); ++i) {
    code += fmt::format("  const {} t{} = {};\n", real, i, formula_step_code(formula.steps[i], dialect));
  }
  return code + fmt::format("  return t{};\n}}\n\n", formula.result);
}

}  // namespace kf
