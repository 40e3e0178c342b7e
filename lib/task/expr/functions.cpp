#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "task/expr/interpreter.hpp"

namespace kf::expr {
namespace {

using Arguments = std::span<const Term>;

Term negated(Term term) {
  return calculate(Op::subtract, Term::of_integer(0), term);
}

Term call_cdiv(Interpreter&, Arguments arguments) {
  return Term::of_integer(
      to_integer(negated(calculate(Op::floor_divide, negated(arguments[0]), arguments[1]))));
}

template <bool Greatest>
Term call_extreme(Interpreter&, Arguments arguments) {
  std::vector<Term> items;
  if (arguments.size() == 1) {
    for (const Value& item : to_list(arguments[0])) items.push_back(Term::borrow(item));
    if (items.empty()) fail_input("an empty list has no least or greatest item");
    arguments = items;
  }
  return Greatest ? *std::ranges::max_element(arguments, is_less)
                  : *std::ranges::min_element(arguments, is_less);
}

Term call_range(Interpreter& interpreter, Arguments arguments) {
  const std::int64_t stop = to_integer(arguments[arguments.size() == 1 ? 0 : 1]);
  const std::int64_t step = arguments.size() == 3 ? to_integer(arguments[2]) : 1;
  if (step == 0) fail_input("the step of a range cannot be 0");
  List items;
  for (std::int64_t item = arguments.size() == 1 ? 0 : to_integer(arguments[0]);
       step > 0 ? item < stop : item > stop;) {
    interpreter.charge(1);
    items.emplace_back().data = item;
    if (__builtin_add_overflow(item, step, &item)) break;
  }
  return interpreter.keep({std::move(items)});
}

Term call_list(Interpreter&, Arguments arguments) {
  to_list(arguments[0]);
  return arguments[0];
}

Term call_sorted(Interpreter& interpreter, Arguments arguments) {
  List items = to_list(arguments[0]);
  std::ranges::sort(items, is_less, Term::borrow);
  return interpreter.keep({std::move(items)});
}

Term call_len(Interpreter&, Arguments arguments) {
  return Term::of_integer(std::ssize(to_list(arguments[0])));
}

template <Op Operation, int Start>
Term call_reduce(Interpreter&, Arguments arguments) {
  Term total = Term::of_integer(Start);
  for (const Value& item : to_list(arguments[0])) total = calculate(Operation, total, Term::borrow(item));
  return total;
}

template <bool All>
Term call_quantifier(Interpreter&, Arguments arguments) {
  const auto decides = [](const Value& item) { return Term::borrow(item).is_true() != All; };
  return Term::of_truth(std::ranges::any_of(to_list(arguments[0]), decides) != All);
}

Term call_abs(Interpreter&, Arguments arguments) {
  return to_real(arguments[0]) < 0 ? negated(arguments[0]) : arguments[0];
}

Term call_pow(Interpreter&, Arguments arguments) {
  return calculate(Op::power, arguments[0], arguments[1]);
}

Term call_float(Interpreter&, Arguments arguments) {
  return Term::of_real(to_real(arguments[0]));
}

Term call_bool(Interpreter&, Arguments arguments) {
  return Term::of_truth(arguments[0].is_true());
}

template <double (*Round)(double)>
Term call_rounding(Interpreter&, Arguments arguments) {
  if (arguments[0].kind == Term::Kind::integer) return arguments[0];
  return Term::of_integer(to_integer(Term::of_real(Round(to_real(arguments[0])))));
}

template <double (*Apply)(double)>
Term call_real(Interpreter&, Arguments arguments) {
  const double result = Apply(to_real(arguments[0]));
  if (!std::isfinite(result)) fail_input("the function has no finite value at {}", to_real(arguments[0]));
  return Term::of_real(result);
}

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

constexpr auto functions = std::to_array<Function>({
    {"cdiv", 2, 2, call_cdiv},
    {"min", 1, any_number, call_extreme<false>},
    {"max", 1, any_number, call_extreme<true>},
    {"abs", 1, 1, call_abs},
    {"pow", 2, 2, call_pow},
    {"int", 1, 1, call_rounding<::trunc>},
    {"floor", 1, 1, call_rounding<::floor>},
    {"ceil", 1, 1, call_rounding<::ceil>},
    {"round", 1, 1, call_rounding<::nearbyint>},
    {"float", 1, 1, call_float},
    {"bool", 1, 1, call_bool},
    {"sqrt", 1, 1, call_real<::sqrt>},
    {"exp", 1, 1, call_real<::exp>},
    {"log", 1, 1, call_real<::log>},
    {"log2", 1, 1, call_real<::log2>},
    {"range", 1, 3, call_range},
    {"list", 1, 1, call_list},
    {"sorted", 1, 1, call_sorted},
    {"len", 1, 1, call_len},
    {"sum", 1, 1, call_reduce<Op::add, 0>},
    {"prod", 1, 1, call_reduce<Op::multiply, 1>},
    {"all", 1, 1, call_quantifier<true>},
    {"any", 1, 1, call_quantifier<false>},
});

}  // namespace

const Function& find_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found != functions.end()) return *found;
  std::vector<std::string> names;
  names.reserve(functions.size());
  for (const Function& function : functions) names.emplace_back(function.name);
  fail_input("unknown function \"{}\"{}", name, suggest(name, names));
}

}  // namespace kf::expr
