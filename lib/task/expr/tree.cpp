#include "task/expr/tree.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/expr/interpreter.hpp"
#include "task/limits.hpp"
#include "task/words.hpp"

namespace kf::expr {
namespace {

using LoopVariables = std::vector<std::string>;

void collect_names(const Node& node, LoopVariables& bound, std::set<std::string>& names) {
  if (node.op == Op::name && !has_item(bound, node.name)) names.insert(node.name);
  for (const Tree& operand : node.operands) {
    const bool is_loop_body = node.op == Op::for_each && &operand == &node.operands.back();
    if (is_loop_body) bound.push_back(node.name);
    collect_names(*operand, bound, names);
    if (is_loop_body) bound.pop_back();
  }
}

class Substitution {
 public:
  Substitution(const std::function<Tree(const std::string&)>& replacement, Interpreter& interpreter)
      : replacement_(replacement), interpreter_(interpreter) {}

  Tree apply(const Tree& tree) {
    if (tree->op == Op::name && !has_item(bound_, tree->name)) return replacement_(tree->name);
    if (tree->operands.empty()) return tree;
    Node node = *tree;
    for (Tree& operand : node.operands) {
      const bool is_loop_body = node.op == Op::for_each && &operand == &node.operands.back();
      if (is_loop_body) bound_.push_back(node.name);
      operand = apply(operand);
      if (is_loop_body) bound_.pop_back();
    }
    return fold(make_tree(std::move(node)));
  }

 private:
  Tree fold(Tree tree) {
    const auto is_constant = [](const Tree& operand) { return operand->op == Op::constant; };
    const bool is_clause = tree->op == Op::for_each || tree->op == Op::filter;
    if (is_clause || !std::ranges::all_of(tree->operands, is_constant)) return tree;
    try {
      return make_constant(interpreter_.copy(interpreter_.evaluate(*tree)));
    } catch (const Error&) {
      return tree;  // An error counts only if evaluation gets here: it may lie behind a false condition.
    }
  }

  const std::function<Tree(const std::string&)>& replacement_;
  Interpreter& interpreter_;
  LoopVariables bound_;
};

}  // namespace

Tree make_tree(Node node) {
  node.size = node.depth = 1;
  for (const Tree& operand : node.operands) {
    node.size += operand->size;
    node.depth = std::max(node.depth, operand->depth + 1);
  }
  if (node.depth > limits::expression_depth) {
    fail_input("operations are chained deeper than the limit of {}", limits::expression_depth);
  }
  if (node.size > limits::expression_terms) {
    fail_input("there are more terms than the limit of {}", limits::expression_terms);
  }
  return std::make_shared<const Node>(std::move(node));
}

Tree make_constant(Value value) {
  return make_tree({.constant = std::move(value)});
}

std::set<std::string> free_names(const Node& node) {
  LoopVariables bound;
  std::set<std::string> names;
  collect_names(node, bound, names);
  return names;
}

Tree substitute(const Tree& tree, const std::function<Tree(const std::string&)>& replacement,
                Interpreter& interpreter) {
  return Substitution(replacement, interpreter).apply(tree);
}

bool any_node(const Node& node, const std::function<bool(const Node&)>& test) {
  return test(node) ||
         std::ranges::any_of(node.operands, [&](const Tree& operand) { return any_node(*operand, test); });
}

}  // namespace kf::expr
