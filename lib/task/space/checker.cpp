#include "task/space/checker.hpp"

#include "base/error.hpp"
#include "task/expr/interpreter.hpp"
#include "task/limits.hpp"
#include "task/place.hpp"
#include "task/words.hpp"

namespace kf::space {
namespace {

using expr::Op;

/// What a step of the walk, and a caught exception, cost in units of one evaluated node.
constexpr std::uint64_t step_work = 4;
constexpr std::uint64_t exception_work = 1000;

}  // namespace

Checker::Checker(SpaceRules rules, Bindings constants)
    : rules_(std::move(rules)), constants_(std::move(constants)) {
  for (const Knob& knob : knobs()) {
    std::vector<Value>& values = values_.emplace_back();
    for (const KnobValue& value : knob.values) values.push_back(to_value(value));
    expr::Interval& extremes = extremes_.emplace_back(expr::Interval::of(expr::Term::borrow(values.at(0))));
    for (const Value& value : values)
      extremes = hull(extremes, expr::Interval::of(expr::Term::borrow(value)));
  }
  point_.resize(knobs().size());
  terms_.resize(knobs().size());
  intervals_.resize(knobs().size());
  compile();
  for (const Constraint& constraint : constraints_) all_.push_back(&constraint);
}

void Checker::compile() {
  std::map<std::string, expr::Tree> meanings;
  for (const auto& [name, value] : constants_) meanings[name] = expr::make_constant(value);
  for (std::size_t i = 0; i < knobs().size(); ++i) {
    meanings[knobs()[i].name] = value_count(i) == 1 ? expr::make_constant(values_[i][0])
                                                    : expr::make_tree({.op = Op::slot, .slot = i});
  }
  const auto meaning_of = [&](const std::string& name) {
    if (!meanings.contains(name)) fail_input("\"{}\" has no value here", name);
    return meanings.at(name);
  };
  expr::Interpreter interpreter;
  std::size_t terms = 0;
  const auto resolve = [&](const Expression& expression) {
    expr::Tree tree =
        at_place(expression.place(), [&] { return substitute(expression.tree(), meaning_of, interpreter); });
    terms += tree->size;
    if (terms > limits::expression_steps) {
      expression.fail(
          fmt::format("with lets written out, the directives have more terms than the limit of {}",
                      limits::expression_steps));
    }
    return tree;
  };
  for (const Definition& let : rules_.lets) meanings.insert_or_assign(let.name, resolve(let.value));
  for (std::size_t i = 0; i < rules_.requirements.size(); ++i)
    add_conditions(resolve(rules_.requirements[i]), i);
}

/// Splits `a and b`, so that each half is checked as soon as its own knobs are chosen.
void Checker::add_conditions(const expr::Tree& tree, std::size_t requirement) {
  if (tree->op == Op::logical_and) {
    for (const expr::Tree& operand : tree->operands) add_conditions(operand, requirement);
  } else if (tree->op == Op::logical_not && tree->operands[0]->op == Op::logical_not) {
    add_conditions(tree->operands[0]->operands[0], requirement);
  } else {
    Constraint& constraint = constraints_.emplace_back(Constraint{tree, {}, requirement});
    any_node(*tree, [&](const expr::Node& node) {
      if (node.op == Op::slot && !has_item(constraint.knobs, node.slot))
        constraint.knobs.push_back(node.slot);
      return false;
    });
  }
}

Outcome Checker::check(const Constraints& constraints) {
  Outcome outcome = Outcome::holds;
  expr::Interpreter interpreter(terms_);
  for (const Constraint* constraint : constraints) {
    work_ += constraint->tree->size;
    try {
      if (interpreter.evaluate(*constraint->tree).is_true()) continue;
      outcome = Outcome::fails;
      failed_ = constraint;
      break;
    } catch (const Error&) {
      outcome = Outcome::undefined;
      work_ += exception_work;
    }
  }
  work_ += step_work * (1 + interpreter.steps());
  return outcome;
}

bool Checker::may_hold(const Constraints& constraints, std::span<const std::size_t> open) {
  for (const Constraint* constraint : constraints) {
    for (const std::size_t knob : constraint->knobs) intervals_[knob] = expr::Interval::of(terms_[knob]);
    for (const std::size_t knob : open) intervals_[knob] = extremes_[knob];
    work_ += (2 * constraint->tree->size) + open.size();
    if (bound(*constraint->tree, intervals_).is_false()) return false;
  }
  return true;
}

void Checker::report_undefined(const Constraints& constraints) const {
  expr::Interpreter interpreter(terms_);
  for (const Constraint* constraint : constraints) {
    try {
      interpreter.evaluate(*constraint->tree);
    } catch (const Error& error) {
      std::string values;
      for (const std::size_t knob : constraint->knobs) {
        values += fmt::format(" {}={}", knobs()[knob].name, describe(values_[knob][point_[knob]]));
      }
      source(*constraint)
          .fail(fmt::format("{}{}{}", error.what(), values.empty() ? "" : " at", values), constants_);
    }
  }
}

const Constraint* Checker::find_unmet(const Point& point) {
  for (std::size_t knob = 0; knob < point.size(); ++knob) choose(knob, point[knob]);
  const Outcome outcome = check(all_);
  if (outcome == Outcome::undefined) report_undefined(all_);
  return outcome == Outcome::fails ? failed_ : nullptr;
}

}  // namespace kf::space
