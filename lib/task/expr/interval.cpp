#include "task/expr/interval.hpp"

#include <algorithm>
#include <cmath>

namespace kf::expr {
namespace {

/// Beyond 2^53 a double no longer stands in for an integer.
bool is_exact(Interval interval) {
  return interval.low > -0x1p53 && interval.high < 0x1p53;
}

Interval truth_bounds(bool surely_true, bool surely_false) {
  return {surely_true ? 1.0 : 0.0, surely_false ? 0.0 : 1.0};
}

/// For operations that are monotonic in each operand.
template <typename Operation>
Interval corner_bounds(Interval left, Interval right, Operation operation) {
  const auto [low, high] = std::minmax({operation(left.low, right.low), operation(left.low, right.high),
                                        operation(left.high, right.low), operation(left.high, right.high)});
  return {low, high};
}

Interval bound_binary(Op op, Interval left, Interval right) {
  if (!is_exact(left) || !is_exact(right)) return {};
  const bool are_apart = left.high < right.low || right.high < left.low;
  const bool are_same = left.low == right.high && left.high == right.low;
  switch (op) {
    case Op::equal:
      return truth_bounds(are_same, are_apart);
    case Op::not_equal:
      return truth_bounds(are_apart, are_same);
    case Op::less:
      return truth_bounds(left.high < right.low, left.low >= right.high);
    case Op::less_equal:
      return truth_bounds(left.high <= right.low, left.low > right.high);
    case Op::add:
      return corner_bounds(left, right, std::plus());
    case Op::subtract:
      return corner_bounds(left, right, std::minus());
    case Op::multiply:
      return corner_bounds(left, right, std::multiplies());
    case Op::divide:
      return right.is_true() ? corner_bounds(left, right, std::divides()) : Interval{};
    case Op::floor_divide: {
      const Interval quotient = bound_binary(Op::divide, left, right);
      return {std::floor(quotient.low) - 1, std::floor(quotient.high)};  // Division may round up to a whole.
    }
    case Op::modulo:
      return right.low > 0 ? Interval{0, right.high} : Interval{};
    default:
      return {};
  }
}

}  // namespace

Interval Interval::of(Term term) {
  return term.kind == Term::Kind::object ? Interval{} : Interval{to_real(term), to_real(term)};
}

Interval hull(Interval first, Interval second) {
  return {std::min(first.low, second.low), std::max(first.high, second.high)};
}

Interval bound(const Node& node, std::span<const Interval> slots) {
  const auto operand = [&](std::size_t index) { return bound(*node.operands[index], slots); };
  switch (node.op) {
    case Op::constant:
      return Interval::of(Term::borrow(node.constant));
    case Op::slot:
      return slots[node.slot];
    case Op::logical_not: {
      const Interval inner = operand(0);
      return truth_bounds(inner.is_false(), inner.is_true());
    }
    case Op::logical_and: {
      const Interval left = operand(0);
      if (left.is_false()) return left;
      if (left.is_true()) return operand(1);
      return is_exact(left) ? hull({0, 0}, operand(1)) : Interval{};
    }
    case Op::logical_or: {
      const Interval left = operand(0);
      if (left.is_true()) return left;
      return left.is_false() ? operand(1) : hull(left, operand(1));
    }
    case Op::choose:
      return hull(operand(1), operand(2));
    default:
      return node.op >= Op::equal ? bound_binary(node.op, operand(0), operand(1)) : Interval{};
  }
}

}  // namespace kf::expr
