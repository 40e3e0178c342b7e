#include "runtime/export/c_expression.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "task/expr/interpreter.hpp"
#include "task/place.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

using CText = CExpressions::Text;
using CKind = CText::Kind;

[[noreturn]] void refuse_in_c() {
  fail_input("a launcher cannot build lists or texts from sizes and scalars");
}

CKind wider_kind(const CText& left, const CText& right) {
  return std::max(left.kind, right.kind);
}

std::string as_whole(const CText& value) {
  if (value.kind == CKind::text) refuse_in_c();
  return value.kind == CKind::real ? fmt::format("kf_whole(run, {})", value.code) : value.code;
}

/// Exponent bits, mantissa bits, and whether there is an infinity.
std::string_view narrow_format(DataType type) {
  if (type == DataType::f16) return "5, 10, 1";
  if (type == DataType::bf16) return "8, 7, 1";
  return type == DataType::e4m3 ? "4, 3, 0" : "5, 2, 1";
}

}  // namespace

CExpressions::CExpressions(const Recipe& recipe) : recipe_(recipe) {
  for (std::size_t slot = 0; slot < recipe.slots.size(); ++slot) {
    const std::string& name = recipe.slots[slot];
    // A scalar may share a size's name, and a let a limit's.
    const bool is_first = std::ranges::find(recipe.slots, name) - recipe.slots.begin() == std::ssize(slots_);
    slots_.push_back({is_first ? "v_" + name : fmt::format("v{}_{}", slot, name)});
  }
  for (std::size_t index = 0; index < recipe.scalars.size(); ++index) {
    if (traits(recipe.scalars[index].type).is_float) slots_[recipe.scalar_slot(index)].kind = CKind::real;
  }
}

CText CExpressions::define_let(std::size_t index) {
  CText value = any(recipe_.lets[index]);
  slots_[recipe_.let_slot(index)].kind = value.kind;
  return value;
}

CText CExpressions::any(const OpenValue& formula) {
  return at_place(formula.place, [&] { return write(*formula.tree); });
}

std::string CExpressions::whole(const OpenValue& formula) {
  return at_place(formula.place, [&] { return as_whole(write(*formula.tree)); });
}

std::string CExpressions::encode(const OpenValue& formula, DataType type) {
  const DataTypeTraits& kind = traits(type);
  if (type == DataType::f32 || type == DataType::f64)
    return fmt::format("kf_{}_bits({})", kind.name, any(formula).code);
  if (kind.is_float) return fmt::format("kf_narrow_bits({}, {})", any(formula).code, narrow_format(type));
  return fmt::format("kf_integer_bits(run, {}, {}, {})", whole(formula), 8 * kind.bytes,
                     kind.lowest < 0 ? 1 : 0);
}

std::string CExpressions::decode(const std::string& bits, DataType type) {
  const DataTypeTraits& kind = traits(type);
  if (type == DataType::f32 || type == DataType::f64) return fmt::format("kf_{}_value({})", kind.name, bits);
  if (kind.is_float) return fmt::format("kf_narrow_value({}, {})", bits, narrow_format(type));
  return fmt::format("(int{}_t){}", kind.lowest < 0 ? 8 * kind.bytes : 64, bits);
}

CText CExpressions::write_constant(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value.data))
    return {std::to_string(texts_.try_emplace(*text, texts_.size() + 1).first->second), CKind::text};
  if (std::holds_alternative<expr::List>(value.data)) refuse_in_c();
  if (value == Value{std::numeric_limits<std::int64_t>::min()}) return {"INT64_MIN"};
  const std::string digits = describe(value);
  return {digits.starts_with('-') ? "(" + digits + ")" : digits,
          std::holds_alternative<double>(value.data) ? CKind::real : CKind::whole};
}

std::vector<CText> CExpressions::items_of(const expr::Node& list) {
  std::vector<CText> items;
  if (const auto* constants = std::get_if<expr::List>(&list.constant.data)) {
    for (const Value& item : *constants) items.push_back(write_constant(item));
  } else if (list.op == expr::Op::list) {
    for (const expr::Tree& item : list.operands) items.push_back(write(*item));
  } else {
    refuse_in_c();
  }
  return items;
}

CText CExpressions::write_operator(expr::Op op, const CText& left, const CText& right) {
  using enum expr::Op;
  const CKind kind = wider_kind(left, right);
  const auto infix = [&](const char* sign) { return fmt::format("({} {} {})", left.code, sign, right.code); };
  const auto helper = [&](const char* name) {
    return fmt::format("kf_{}(run, {}, {})", name, left.code, right.code);
  };
  const auto on_bits = [&](const char* sign) {
    return CText{fmt::format("({} {} {})", as_whole(left), sign, as_whole(right))};
  };
  if (op == equal || op == not_equal) {
    if ((left.kind == CKind::text) != (right.kind == CKind::text)) return {op == equal ? "0" : "1"};
    return {infix(op == equal ? "==" : "!=")};
  }
  if (kind == CKind::text) refuse_in_c();
  const bool is_real = kind == CKind::real;
  switch (op) {
    case logical_and:
      return {fmt::format("({} != 0 ? {} : 0)", left.code, right.code), kind};
    case logical_or:
      return {fmt::format("({0} != 0 ? {0} : {1})", left.code, right.code), kind};
    case less:
    case less_equal:
      return {infix(op == less ? "<" : "<=")};
    case add:
    case subtract:
      return {is_real ? infix(op == add ? "+" : "-") : helper(op == add ? "add" : "subtract"), kind};
    case multiply:
      return {is_real ? infix("*") : helper("multiply"), kind};
    case divide:
      return {helper("divide"), CKind::real};
    case floor_divide:
      return {helper(is_real ? "real_floor_divide" : "floor_divide"), kind};
    case modulo:
      return {helper(is_real ? "real_modulo" : "modulo"), kind};
    case power:
      if (is_real || right.code.starts_with("(-"))
        return {fmt::format("pow({}, {})", "(double)" + left.code, "(double)" + right.code), CKind::real};
      return {helper("power")};
    case shift_left:
    case shift_right:
      return {fmt::format("kf_shift_{}(run, {}, {})", op == shift_left ? "left" : "right", as_whole(left),
                          as_whole(right))};
    case bit_and:
      return on_bits("&");
    default:
      return on_bits(op == bit_or ? "|" : "^");
  }
}

CText CExpressions::write_list_call(std::string_view name, const std::vector<CText>& items) {
  if (name == "len") return {std::to_string(items.size())};
  if (is_one_of(name, {"min", "max"})) {
    if (items.empty()) refuse_in_c();
    CText extreme = items.front();
    for (std::size_t index = 1; index < items.size(); ++index) {
      const CKind kind = wider_kind(extreme, items[index]);
      if (kind == CKind::text) refuse_in_c();
      extreme = {fmt::format("kf_{}{}({}, {})", kind == CKind::real ? "real_" : "", name, extreme.code,
                             items[index].code),
                 kind};
    }
    return extreme;
  }
  const bool is_truth = is_one_of(name, {"all", "any"});
  CText total{is_one_of(name, {"prod", "all"}) ? "1" : "0"};
  for (const CText& item : items) {
    total = is_truth
                ? CText{fmt::format("({} {} {} != 0)", total.code, name == "all" ? "&&" : "||", item.code)}
                : write_operator(name == "sum" ? expr::Op::add : expr::Op::multiply, total, item);
  }
  return total;
}

CText CExpressions::write_call(std::string_view name, std::vector<CText> arguments) {
  const CText& first = arguments.front();
  if (first.kind == CKind::text) refuse_in_c();
  if (name == "pow") return write_operator(expr::Op::power, first, arguments[1]);
  if (name == "cdiv") {
    if (wider_kind(first, arguments[1]) == CKind::whole)
      return {fmt::format("kf_cdiv(run, {}, {})", first.code, arguments[1].code)};
    return {fmt::format("kf_whole(run, -kf_real_floor_divide(run, -(double){}, {}))", first.code,
                        arguments[1].code)};
  }
  if (name == "abs") return write_list_call("max", {first, write_operator(expr::Op::subtract, {"0"}, first)});
  if (name == "bool") return {fmt::format("({} != 0)", first.code)};
  if (name == "float") return {fmt::format("((double){})", first.code), CKind::real};
  if (is_one_of(name, {"sqrt", "exp", "log", "log2"}))
    return {fmt::format("kf_finite(run, {}((double){}))", name, first.code), CKind::real};
  if (!is_one_of(name, {"int", "floor", "ceil", "round"})) refuse_in_c();
  if (first.kind == CKind::whole) return first;
  const std::string_view function = name == "int" ? "trunc" : name == "round" ? "nearbyint" : name;
  return {fmt::format("kf_whole(run, {}({}))", function, first.code)};
}

CText CExpressions::write(const expr::Node& node) {
  using expr::Op;
  const auto operand = [&](std::size_t index) { return write(*node.operands.at(index)); };
  if (node.op == Op::constant) return write_constant(node.constant);
  if (node.op == Op::slot) return slots_.at(node.slot);
  if (node.op == Op::logical_not) return {fmt::format("({} == 0)", operand(0).code)};
  if (node.op == Op::choose) {
    const CText yes = operand(1);
    const CText no = operand(2);
    return {fmt::format("({} != 0 ? {} : {})", operand(0).code, yes.code, no.code), wider_kind(yes, no)};
  }
  if (node.op == Op::contains) {
    std::vector<CText> matches = items_of(*node.operands[1]);
    for (CText& item : matches) item = write_operator(Op::equal, operand(0), item);
    return write_list_call("any", matches);
  }
  if (node.op == Op::index) {
    const std::vector<CText> items = items_of(*node.operands[0]);
    const std::string position = fmt::format("kf_position(run, {}, {})", as_whole(operand(1)), items.size());
    CText chosen{"0"};
    for (std::size_t index = items.size(); index-- > 0;) {
      chosen = {fmt::format("({} == {} ? {} : {})", position, index, items[index].code, chosen.code),
                wider_kind(chosen, items[index])};
    }
    return chosen;
  }
  if (node.op == Op::call) {
    const std::string_view name = node.function->name;
    const bool folds = is_one_of(name, {"min", "max", "len", "sum", "prod", "all", "any"});
    if (folds && node.operands.size() == 1) return write_list_call(name, items_of(*node.operands[0]));
    std::vector<CText> arguments;
    arguments.reserve(node.operands.size());
    for (const expr::Tree& each : node.operands) arguments.push_back(write(*each));
    return folds ? write_list_call(name, arguments) : write_call(name, std::move(arguments));
  }
  if (node.op < Op::logical_and) refuse_in_c();
  const CText left = operand(0);
  return write_operator(node.op, left, operand(1));
}

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '\n') {
      quoted += "\\n";
    } else if (byte < ' ' || byte > '~') {
      quoted += fmt::format("\\{:03o}", byte);
    } else {
      // Two question marks would open a trigraph.
      if (letter == '"' || letter == '\\' || (letter == '?' && quoted.back() == '?')) quoted += '\\';
      quoted += letter;
    }
  }
  return quoted + '"';
}

std::string c_comment_text(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const char last = safe.empty() ? ' ' : safe.back();
    if ((last == '*' && letter == '/') || (last == '/' && letter == '*') || (last == '?' && letter == '?'))
      safe += ' ';
    safe += static_cast<unsigned char>(letter) < ' ' || letter == '\\' ? ' ' : letter;
  }
  return safe;
}

}  // namespace kf
