#include "task/expr/interpreter.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>

#include "base/error.hpp"
#include "task/limits.hpp"

namespace kf::expr {
namespace {

Term item_at(const List& list, std::int64_t index) {
  const std::int64_t count = std::ssize(list);
  if (index < -count || index >= count) fail_input("index {} is outside a list of {}", index, count);
  return Term::borrow(list[index < 0 ? index + count : index]);
}

}  // namespace

void Interpreter::charge(std::size_t steps) {
  if (steps > limits::expression_steps - steps_) {
    steps_ = limits::expression_steps;
    fail_input("evaluating takes more than the limit of {} steps", limits::expression_steps);
  }
  steps_ += steps;
}

void Interpreter::charge_nested(const Value& value, std::size_t depth) {
  if (depth > limits::bracket_depth)
    fail_input("lists are nested deeper than the limit of {}", limits::bracket_depth);
  const Term term = Term::borrow(value);
  charge(1 + (term.text() != nullptr ? term.text()->size() / sizeof(Value) : 0));
  if (term.list() == nullptr) return;
  for (const Value& item : *term.list()) charge_nested(item, depth + 1);
}

Term Interpreter::charge_for(Term term) {
  if (term.kind == Term::Kind::object) charge_nested(*term.object, 0);
  return term;
}

Value Interpreter::copy(Term term) {
  if (term.kind == Term::Kind::integer) return {term.integer};
  if (term.kind == Term::Kind::real) return {term.real};
  return *charge_for(term).object;
}

Term Interpreter::keep(Value value) {
  return Term::borrow(kept_.emplace_front(std::move(value)));
}

Term Interpreter::evaluate_operation(const Node& node) {
  if (node.op >= Op::contains) {
    const Term left = evaluate(*node.operands[0]);
    return apply(node.op, left, evaluate(*node.operands[1]));
  }
  switch (node.op) {
    case Op::constant:
      return Term::borrow(node.constant);
    case Op::name:
      return look_up(node.name);
    case Op::choose:
      return evaluate(*node.operands[evaluate(*node.operands[0]).is_true() ? 1 : 2]);
    case Op::logical_not:
      return Term::of_truth(!evaluate(*node.operands[0]).is_true());
    case Op::logical_and:
    case Op::logical_or: {
      const Term left = evaluate(*node.operands[0]);
      return left.is_true() == (node.op == Op::logical_or) ? left : evaluate(*node.operands[1]);
    }
    default:
      return evaluate_compound(node);
  }
}

Term Interpreter::evaluate_compound(const Node& node) {
  if (node.op == Op::index) {
    const List& list = to_list(evaluate(*node.operands[0]));
    return item_at(list, to_integer(evaluate(*node.operands[1])));
  }
  if (node.op == Op::call) {
    // kf_kernel_launch evaluates calls such as cdiv(N, 256), and must not allocate.
    alignas(Term) std::array<std::byte, 8 * sizeof(Term)> room;
    std::pmr::monotonic_buffer_resource memory(room.data(), room.size());
    std::pmr::vector<Term> arguments(&memory);
    arguments.reserve(node.operands.size());
    for (const Tree& operand : node.operands) arguments.push_back(charge_for(evaluate(*operand)));
    return node.function->call(*this, arguments);
  }
  List items;
  for (const Tree& operand : node.operands) run_clause(*operand, items);
  return keep({std::move(items)});
}

void Interpreter::run_clause(const Node& clause, List& items) {
  if (clause.op == Op::for_each) {
    for (const Value& item : to_list(evaluate(*clause.operands[0]))) {
      charge(clause.operands[1]->size);
      loop_variables_.emplace_back(clause.name, Term::borrow(item));
      run_clause(*clause.operands[1], items);
      loop_variables_.pop_back();
    }
  } else if (clause.op != Op::filter) {
    items.push_back(copy(evaluate(clause)));
  } else if (evaluate(*clause.operands[0]).is_true()) {
    run_clause(*clause.operands[1], items);
  }
}

Term Interpreter::apply(Op op, Term left, Term right) {
  if (left.kind == Term::Kind::object || right.kind == Term::Kind::object) {
    charge_for(left);
    charge_for(right);
    if (op == Op::add || op == Op::multiply) return apply_to_objects(op, left, right);
  }
  switch (op) {
    case Op::contains:
      return Term::of_truth(std::ranges::any_of(
          to_list(right), [&](const Value& item) { return std::is_eq(compare(left, Term::borrow(item))); }));
    case Op::equal:
      return Term::of_truth(std::is_eq(compare(left, right)));
    case Op::not_equal:
      return Term::of_truth(std::is_neq(compare(left, right)));
    case Op::less:
      return Term::of_truth(is_less(left, right));
    case Op::less_equal:
      return Term::of_truth(!is_less(right, left));
    default:
      return calculate(op, left, right);
  }
}

Term Interpreter::apply_to_objects(Op op, Term left, Term right) {
  if (op == Op::add && left.text() != nullptr && right.text() != nullptr) {
    return keep({*left.text() + *right.text()});
  }
  if (op == Op::multiply && right.list() != nullptr) std::swap(left, right);
  if (left.list() == nullptr) return calculate(op, left, right);
  List items;
  const auto append = [&](Term list) {
    const List& more = to_list(charge_for(list));
    items.insert(items.end(), more.begin(), more.end());
  };
  if (op == Op::add) {
    append(left);
    append(right);
  } else {
    for (std::int64_t count = to_integer(right); count > 0; --count) append(left);
  }
  return keep({std::move(items)});
}

Term Interpreter::look_up(const std::string& name) const {
  for (std::size_t i = loop_variables_.size(); i-- > 0;) {
    if (loop_variables_[i].first == name) return loop_variables_[i].second;
  }
  if (bindings_ != nullptr) {
    if (const auto found = bindings_->find(name); found != bindings_->end())
      return Term::borrow(found->second);
  }
  fail_input("\"{}\" has no value here", name);
}

}  // namespace kf::expr
