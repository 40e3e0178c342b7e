#include "task/expr/term.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kf::expr {
namespace {

std::string describe_term(Term term) {
  if (term.kind == Term::Kind::object) return abbreviate(describe(*term.object), 60);
  return describe(term.kind == Term::Kind::integer ? Value{term.integer} : Value{term.real});
}

[[noreturn]] void fail_overflow() {
  fail_input("the result overflows a 64-bit integer");
}

[[noreturn]] void fail_division() {
  fail_input("division by zero");
}

std::int64_t checked_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_overflow();
  return product;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = checked_product(result, base);
    if (exponent > 1) base = checked_product(base, base);
  }
  return result;
}

/// Python rounds the quotient down, so the remainder has the divisor's sign.
std::int64_t floored_division(Op op, std::int64_t left, std::int64_t right) {
  if (right == 0) fail_division();
  if (right == -1) return op == Op::modulo ? 0 : checked_product(left, -1);
  const std::int64_t remainder = left % right;
  const bool rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
  if (op == Op::modulo) return rounded_up ? remainder + right : remainder;
  return (left / right) - (rounded_up ? 1 : 0);
}

std::int64_t shift(Op op, std::int64_t value, std::int64_t count) {
  if (count < 0) fail_input("the shift count is negative");
  count = std::min<std::int64_t>(count, 64);
  if (op == Op::shift_right) return value >> std::min<std::int64_t>(count, 63);
  return checked_product(checked_product(value, std::int64_t{1} << (count / 2)),
                         std::int64_t{1} << (count - count / 2));
}

std::int64_t calculate_integer(Op op, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  switch (op) {
    case Op::add:
      if (__builtin_add_overflow(left, right, &result)) fail_overflow();
      return result;
    case Op::subtract:
      if (__builtin_sub_overflow(left, right, &result)) fail_overflow();
      return result;
    case Op::multiply:
      return checked_product(left, right);
    case Op::floor_divide:
    case Op::modulo:
      return floored_division(op, left, right);
    case Op::power:
      return integer_power(left, right);
    case Op::bit_and:
      return left & right;
    case Op::bit_or:
      return left | right;
    case Op::bit_xor:
      return left ^ right;
    default:
      return shift(op, left, right);
  }
}

double calculate_real(Op op, double left, double right) {
  if (op == Op::add) return left + right;
  if (op == Op::subtract) return left - right;
  if (op == Op::multiply) return left * right;
  if (op == Op::power) {
    if (left == 0 && right < 0) fail_division();
    return std::pow(left, right);
  }
  if (right == 0) fail_division();
  if (op == Op::divide) return left / right;
  double remainder = std::fmod(left, right);
  if (remainder != 0 && (remainder < 0) != (right < 0)) remainder += right;
  return op == Op::modulo ? remainder : std::round((left - remainder) / right);
}

}  // namespace

double to_real(Term term) {
  if (term.kind == Term::Kind::object) fail_input("{} is not a number", describe_term(term));
  return term.kind == Term::Kind::integer ? static_cast<double>(term.integer) : term.real;
}

std::int64_t to_integer(Term term) {
  if (term.kind == Term::Kind::integer) return term.integer;
  const double real = to_real(term);
  if (real != std::floor(real)) {
    fail_input(
        "{} is a fraction where a whole number is needed; cdiv(a, b) rounds a quotient up, a // b down",
        real);
  }
  if (real < -0x1p63 || real >= 0x1p63) fail_overflow();
  return static_cast<std::int64_t>(real);
}

const List& to_list(Term term) {
  if (term.list() == nullptr) fail_input("{} is not a list", describe_term(term));
  return *term.list();
}

Term calculate(Op op, Term left, Term right) {
  const bool are_integers = left.kind == Term::Kind::integer && right.kind == Term::Kind::integer;
  if (are_integers && op != Op::divide && (op != Op::power || right.integer >= 0)) {
    return Term::of_integer(calculate_integer(op, left.integer, right.integer));
  }
  if (op >= Op::shift_left)
    return Term::of_integer(calculate_integer(op, to_integer(left), to_integer(right)));
  const double result = calculate_real(op, to_real(left), to_real(right));
  if (std::isnan(result)) fail_input("the result is not a real number");
  if (std::isinf(result)) fail_input("the result overflows a 64-bit real");
  return Term::of_real(result);
}

std::partial_ordering compare(Term left, Term right) {
  if (left.kind == Term::Kind::integer && right.kind == Term::Kind::integer)
    return left.integer <=> right.integer;
  if (left.kind != Term::Kind::object && right.kind != Term::Kind::object)
    return to_real(left) <=> to_real(right);
  if (left.text() != nullptr && right.text() != nullptr) return *left.text() <=> *right.text();
  if (left.list() == nullptr || right.list() == nullptr) return std::partial_ordering::unordered;
  return std::lexicographical_compare_three_way(left.list()->begin(), left.list()->end(),
                                                right.list()->begin(), right.list()->end(),
                                                [](const Value& first, const Value& second) {
                                                  return compare(Term::borrow(first), Term::borrow(second));
                                                });
}

bool is_less(Term left, Term right) {
  const std::partial_ordering order = compare(left, right);
  if (order == std::partial_ordering::unordered) {
    fail_input("{} and {} cannot be compared", describe_term(left), describe_term(right));
  }
  return std::is_lt(order);
}

}  // namespace kf::expr
