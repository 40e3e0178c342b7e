#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "task/expr/tree.hpp"

namespace kf::expr {

using List = std::vector<Value>;

/// A number, or a borrowed text or list. Unlike a Value it fits in two registers, which keeps the millions of
/// evaluations that count a space cheap.
struct Term {
  enum class Kind : std::uint8_t { integer, real, object };

  Kind kind = Kind::integer;
  union {
    std::int64_t integer = 0;
    double real;
    const Value* object;
  };

  static Term of_integer(std::int64_t number) { return {.kind = Kind::integer, .integer = number}; }
  static Term of_real(double number) { return {.kind = Kind::real, .real = number}; }
  static Term of_truth(bool truth) { return of_integer(truth ? 1 : 0); }
  static Term borrow(const Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value.data)) return of_integer(*number);
    if (const auto* number = std::get_if<double>(&value.data)) return of_real(*number);
    return {.kind = Kind::object, .object = &value};
  }

  const List* list() const { return kind == Kind::object ? std::get_if<List>(&object->data) : nullptr; }
  const std::string* text() const {
    return kind == Kind::object ? std::get_if<std::string>(&object->data) : nullptr;
  }
  bool is_true() const {
    if (kind != Kind::object) return kind == Kind::integer ? integer != 0 : real != 0;
    return list() != nullptr ? !list()->empty() : !text()->empty();
  }
};

double to_real(Term term);
/// A real that is whole will do; a fraction is an error that suggests cdiv.
std::int64_t to_integer(Term term);
const List& to_list(Term term);

/// An operator from `add` on, applied to two numbers as Python would, but within 64 bits.
Term calculate(Op op, Term left, Term right);
/// Unordered if the two are of different kinds, such as a text and a number.
std::partial_ordering compare(Term left, Term right);
/// Throws where `compare` finds no order.
bool is_less(Term left, Term right);

}  // namespace kf::expr
