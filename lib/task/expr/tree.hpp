#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "task/expression.hpp"

/// The inside of Expression. Its functions throw bad_input with the cause alone; callers add the place.
namespace kf::expr {

enum class Op : std::uint8_t {
  constant,
  name,
  slot,  ///< A name that was resolved to a position.
  list,
  comprehension,  ///< Its operand is a for_each.
  for_each,       ///< Binds `name` to each item of the first operand, for the second.
  filter,         ///< A comprehension's `if`.
  index,
  call,
  choose,  ///< The condition, then the two alternatives.
  logical_not,
  logical_and,
  logical_or,
  contains,
  equal,
  not_equal,
  less,
  less_equal,
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
};

struct Function;
class Interpreter;
using Tree = std::shared_ptr<const Node>;

struct Node {
  Op op = Op::constant;
  std::vector<Tree> operands{};
  std::string name{};
  Value constant{};
  std::size_t slot = 0;
  const Function* function = nullptr;
  std::size_t size = 1;  ///< Nodes in this tree; a shared one counts each time.
  std::size_t depth = 1;
};

/// Measures the node, and refuses one beyond the limits.
Tree make_tree(Node node);
Tree make_constant(Value value);
Tree parse_tree(std::string_view text);
/// Whether expressions give the word a meaning of their own, as with `and` or `True`.
bool is_reserved_word(std::string_view word);

std::set<std::string> free_names(const Node& node);
/// Replaces every free name, and works out each part that is then constant, with `interpreter`.
Tree substitute(const Tree& tree, const std::function<Tree(const std::string&)>& replacement,
                Interpreter& interpreter);
/// Whether `test` holds for the node or one below it.
bool any_node(const Node& node, const std::function<bool(const Node&)>& test);

}  // namespace kf::expr
