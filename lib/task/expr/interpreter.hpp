#pragma once

#include <forward_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "task/expr/term.hpp"

namespace kf::expr {

/// Evaluates trees within the limit on steps. The terms that it returns live as long as it does.
class Interpreter {
 public:
  Interpreter() = default;
  explicit Interpreter(const Bindings& bindings) : bindings_(&bindings) {}
  explicit Interpreter(std::span<const Term> slots) : slots_(slots) {}

  Term evaluate(const Node& node) {
    return node.op == Op::slot ? slots_[node.slot] : evaluate_operation(node);
  }
  /// Work on lists and texts so far, which a tree's size does not bound.
  std::size_t steps() const { return steps_; }

  void charge(std::size_t steps);
  /// Charges for one pass over all that the term holds.
  Term charge_for(Term term);
  Value copy(Term term);
  Term keep(Value value);

 private:
  Term evaluate_operation(const Node& node);
  Term evaluate_compound(const Node& node);
  Term apply(Op op, Term left, Term right);
  Term apply_to_objects(Op op, Term left, Term right);
  Term look_up(const std::string& name) const;
  void run_clause(const Node& clause, List& items);
  void charge_nested(const Value& value, std::size_t depth);

  const Bindings* bindings_ = nullptr;
  std::span<const Term> slots_;
  std::vector<std::pair<std::string_view, Term>> loop_variables_;
  std::forward_list<Value> kept_;
  std::size_t steps_ = 0;
};

struct Function {
  std::string_view name;
  std::size_t least_arguments;
  std::size_t most_arguments;
  Term (*call)(Interpreter& interpreter, std::span<const Term> arguments);
};

/// Throws, with a suggestion, for an unknown name.
const Function& find_function(std::string_view name);

}  // namespace kf::expr
