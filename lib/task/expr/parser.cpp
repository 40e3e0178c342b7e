#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/expr/interpreter.hpp"
#include "task/expr/lexer.hpp"
#include "task/expr/tree.hpp"
#include "task/limits.hpp"
#include "task/words.hpp"

namespace kf::expr {
namespace {

struct BinaryOperator {
  std::string_view token;
  int precedence;
  Op op;
};

constexpr auto binary_operators = std::to_array<BinaryOperator>({{"|", 1, Op::bit_or},
                                                                 {"^", 2, Op::bit_xor},
                                                                 {"&", 3, Op::bit_and},
                                                                 {"<<", 4, Op::shift_left},
                                                                 {">>", 4, Op::shift_right},
                                                                 {"+", 5, Op::add},
                                                                 {"-", 5, Op::subtract},
                                                                 {"*", 6, Op::multiply},
                                                                 {"/", 6, Op::divide},
                                                                 {"//", 6, Op::floor_divide},
                                                                 {"%", 6, Op::modulo}});

Tree combine(Op op, std::vector<Tree> operands) {
  return make_tree({.op = op, .operands = std::move(operands)});
}

Tree integer_tree(std::int64_t number) {
  return make_constant({number});
}

Tree negation(const Tree& tree) {
  return combine(Op::logical_not, {tree});
}

Tree comparison_tree(std::string_view token, const Tree& left, const Tree& right) {
  if (token == "==") return combine(Op::equal, {left, right});
  if (token == "!=") return combine(Op::not_equal, {left, right});
  if (token == "in") return combine(Op::contains, {left, right});
  if (token == "not") return negation(combine(Op::contains, {left, right}));
  const Op op = token.size() == 1 ? Op::less : Op::less_equal;
  return token[0] == '<' ? combine(op, {left, right}) : combine(op, {right, left});
}

/// Recursive descent, from the loosest binding to the tightest, as in Python's grammar.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Tree parse() {
    if (token_.empty()) fail_input("an expression is missing");
    Tree tree = conditional();
    if (!token_.empty()) fail_unexpected("an operator or the end");
    return tree;
  }

 private:
  std::string_view advance() {
    const std::string_view taken = token_;
    rest_ = trim(rest_.substr(taken.size()));
    token_ = leading_token(rest_);
    return taken;
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_unexpected(fmt::format("\"{}\"", token));
  }

  [[noreturn]] void fail_unexpected(std::string_view wanted) const {
    if (token_.empty()) fail_input("expected {} at the end", wanted);
    if (token_ == "?") fail_input("write `a if condition else b` in place of `condition ? a : b`");
    if (token_ == "=") fail_input("write == to compare");
    fail_input("expected {} at \"{}\"", wanted, abbreviate(rest_, 30));
  }

  /// Every cycle of the grammar passes through here, which bounds the stack.
  Tree nested(Tree (Parser::*rule)()) {
    if (++nesting_ > limits::bracket_depth)
      fail_input("nested deeper than the limit of {}", limits::bracket_depth);
    Tree tree = (this->*rule)();
    --nesting_;
    return tree;
  }

  Tree conditional() {
    std::vector<std::array<Tree, 2>> cases;
    Tree tree = disjunction();
    while (accept("if")) {
      cases.push_back({disjunction(), tree});
      expect("else");
      tree = disjunction();
    }
    for (; !cases.empty(); cases.pop_back())
      tree = combine(Op::choose, {cases.back()[0], cases.back()[1], tree});
    return tree;
  }

  /// `and` and `or` yield an operand, as in Python; && and || yield 0 or 1, as in C.
  Tree logical_chain(Op op, std::string_view word, std::string_view symbol, Tree (Parser::*operand)()) {
    Tree tree = (this->*operand)();
    bool wants_truth = false;
    while (token_ == word || token_ == symbol) {
      wants_truth |= advance() == symbol;
      tree = combine(op, {tree, (this->*operand)()});
    }
    return wants_truth ? negation(negation(tree)) : tree;
  }

  Tree disjunction() { return logical_chain(Op::logical_or, "or", "||", &Parser::conjunction); }
  Tree conjunction() { return logical_chain(Op::logical_and, "and", "&&", &Parser::inversion); }
  Tree inversion() { return accept("not") ? negation(nested(&Parser::inversion)) : comparison(); }

  Tree comparison() {
    Tree left = binary(1);
    Tree chain;
    while (is_one_of(token_, {"==", "!=", "<", "<=", ">", ">=", "in", "not"})) {
      const std::string_view token = advance();
      if (token == "not") expect("in");
      Tree right = binary(1);
      const Tree link = comparison_tree(token, left, right);
      chain = chain ? combine(Op::logical_and, {chain, link}) : link;
      left = std::move(right);
    }
    return chain ? chain : left;
  }

  Tree binary(int least_precedence) {
    Tree tree = unary();
    while (true) {
      const auto* found = std::ranges::find(binary_operators, token_, &BinaryOperator::token);
      if (found == binary_operators.end() || found->precedence < least_precedence) return tree;
      advance();
      tree = combine(found->op, {tree, binary(found->precedence + 1)});
    }
  }

  Tree unary() {
    if (accept("-")) return combine(Op::multiply, {integer_tree(-1), nested(&Parser::unary)});
    if (accept("+")) return combine(Op::add, {integer_tree(0), nested(&Parser::unary)});
    if (accept("~")) return combine(Op::bit_xor, {integer_tree(-1), nested(&Parser::unary)});
    if (accept("!")) return negation(nested(&Parser::unary));
    Tree tree = atom();
    while (accept("[")) {
      tree = combine(Op::index, {tree, nested(&Parser::conditional)});
      expect("]");
    }
    return accept("**") ? combine(Op::power, {tree, nested(&Parser::unary)}) : tree;
  }

  Tree atom() {
    if (is_literal(token_)) return make_constant(literal_value(advance()));
    if (accept("True") || accept("true")) return integer_tree(1);
    if (accept("False") || accept("false")) return integer_tree(0);
    if (token_ == "[" || token_ == "(") return bracketed();
    std::string name = take_name("a value");
    if (name == "math" && accept(".")) name = take_name("a function");
    return accept("(") ? call(name) : make_tree({.op = Op::name, .name = std::move(name)});
  }

  std::string take_name(std::string_view wanted) {
    if (!is_identifier(token_) || is_reserved_word(token_)) fail_unexpected(wanted);
    return std::string(advance());
  }

  struct Items {
    std::vector<Tree> trees;
    bool has_comma = false;
    bool is_comprehension = false;
  };

  Items items_until(std::string_view closing) {
    Items items;
    while (token_ != closing) {
      items.trees.push_back(nested(&Parser::conditional));
      if (token_ == "for" && !items.has_comma) {
        items.trees[0] = comprehension(items.trees[0]);
        items.is_comprehension = true;
        break;
      }
      if (!accept(",")) break;
      items.has_comma = true;
    }
    expect(closing);
    return items;
  }

  /// A list, a tuple (which is a list too), or a value in parentheses.
  Tree bracketed() {
    const bool is_round = advance() == "(";
    Items items = items_until(is_round ? ")" : "]");
    const bool is_one_value =
        items.is_comprehension || (is_round && items.trees.size() == 1 && !items.has_comma);
    return is_one_value ? items.trees[0] : combine(Op::list, std::move(items.trees));
  }

  Tree comprehension(Tree body) {
    std::vector<Node> clauses;
    while (token_ == "for" || token_ == "if") {
      Node clause{.op = advance() == "for" ? Op::for_each : Op::filter};
      if (clause.op == Op::for_each) {
        clause.name = take_name("a name");
        expect("in");
      }
      clause.operands = {nested(&Parser::disjunction)};
      clauses.push_back(std::move(clause));
    }
    for (; !clauses.empty(); clauses.pop_back()) {
      clauses.back().operands.push_back(body);
      body = make_tree(std::move(clauses.back()));
    }
    return combine(Op::comprehension, {body});
  }

  Tree call(const std::string& name) {
    const Function& function = find_function(name);
    std::vector<Tree> arguments = items_until(")").trees;
    if (arguments.size() < function.least_arguments || arguments.size() > function.most_arguments) {
      fail_input("{}() cannot take {} argument(s)", name, arguments.size());
    }
    return make_tree({.op = Op::call, .operands = std::move(arguments), .name = name, .function = &function});
  }

  std::string_view rest_;  ///< From the present token on.
  std::string_view token_;
  std::size_t nesting_ = 0;
};

}  // namespace

Tree parse_tree(std::string_view text) {
  return Parser(text).parse();
}

bool is_reserved_word(std::string_view word) {
  return is_one_of(word, {"and", "or", "not", "if", "else", "for", "in", "True", "False", "true", "false"});
}

}  // namespace kf::expr
