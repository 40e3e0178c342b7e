#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/expr/lexer.hpp"
#include "task/limits.hpp"
#include "task/scalar.hpp"
#include "task/source/brackets.hpp"
#include "task/source/directive_context.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

using ArgumentKind = PlannedArgument::Kind;

constexpr std::string_view launch_example = "as in `launch scale(x, y, N) grid(cdiv(N, 256)) block(256)`";

/// Whether kf can work the template argument out; if not, it is C++.
bool is_known_expression(std::string_view text, const DirectiveContext& context) {
  try {
    const Expression expression = Expression::parse(text, context.place);
    const bool is_literal = expression.names().empty() && expr::leading_token(text) == text;
    return !is_literal && std::ranges::all_of(expression.names(), [&](const std::string& name) {
      return context.scope.has_value(name);
    });
  } catch (const Error&) {
    return false;
  }
}

void append_template_arguments(std::string_view text, const DirectiveContext& context, KernelName& name);

/// Passes C++ through, with the values of the names that kf knows.
void append_cpp(std::string_view text, const DirectiveContext& context, KernelName& name) {
  bool is_member = false;
  bool follows_word = false;
  while (!text.empty()) {
    if (follows_word && text[0] == '<' && !is_one_of(text.substr(0, 2), {"<<", "<="})) {
      append_template_arguments(take_bracketed(text, '<'), context, name);
      name.emplace_back(text.empty() || text[0] == ':' ? "" : " ");
      follows_word = false;
      continue;
    }
    const std::string_view token = is_space(text[0]) ? text.substr(0, 1) : expr::leading_token(text);
    text.remove_prefix(token.size());
    const bool is_value = context.scope.has_value(token) && !is_member && !text.starts_with("::");
    if (is_value) {
      name.emplace_back(context.planned(token));
    } else {
      name.emplace_back(std::string(token));
    }
    if (is_space(token[0])) continue;
    is_member = token == ":" || token == ".";
    follows_word = is_identifier(token) && !is_value;
  }
}

void append_template_arguments(std::string_view text, const DirectiveContext& context, KernelName& name) {
  std::string separator;
  name.emplace_back("<");
  for (const std::string_view argument : split_items(text, Angles::brackets)) {
    name.emplace_back(std::exchange(separator, ", "));
    if (context.scope.has_value(argument)) context.directives.template_arguments.emplace(argument);
    if (is_known_expression(argument, context)) {
      name.emplace_back(context.planned(argument));
    } else {
      append_cpp(argument, context, name);
    }
  }
  name.emplace_back(">");
}

KernelName take_kernel_name(std::string_view& text, const DirectiveContext& context) {
  KernelName name;
  do {
    if (text.starts_with("::")) {
      name.emplace_back("::");
      text = trim(text.substr(2));
    }
    const std::string_view word = take_word(text);
    if (!is_identifier(word)) fail_input("a launch starts with the kernel's name, {}", launch_example);
    const Scope::Entry* entry = context.scope.find(word);
    if (entry != nullptr && (entry->kind == Scope::Kind::knob || entry->kind == Scope::Kind::let)) {
      name.emplace_back(context.planned(word));
    } else {
      name.emplace_back(std::string(word));
    }
    if (text.starts_with("<<<")) fail_input("give the grid and the block as clauses, {}", launch_example);
    if (text.starts_with('<')) append_template_arguments(take_bracketed(text, '<'), context, name);
  } while (text.starts_with("::"));
  return name;
}

LaunchArgument parse_local(std::string_view text, std::string_view inside, const DirectiveContext& context) {
  if (context.language == Language::cuda)
    fail_input("local(...) is not for CUDA; give the launch shared(bytes)");
  const std::optional<Application> array = as_application(trim(inside), '[');
  if (!array) fail_input("local memory is written as local(f32[COUNT])");
  return {ArgumentKind::local, std::string(text), parse_type_word(array->word),
          context.planned(array->inside)};
}

LaunchArgument parse_struct(std::string_view text, std::string_view inside, const DirectiveContext& context) {
  LaunchArgument structure{ArgumentKind::structure, std::string(text)};
  for (const std::string_view item : split_items(inside)) {
    const LaunchArgument& member = structure.members.emplace_back(parse_launch_argument(item, context));
    if (member.kind == ArgumentKind::local || member.kind == ArgumentKind::tensor_map) {
      fail_input("{} cannot be a member of a struct; pass it as an argument of its own", item);
    }
    if (member.kind == ArgumentKind::structure && member.members.empty()) {
      fail_input("the size of {{}} inside a struct is unknown; write its members out");
    }
  }
  return structure;
}

/// `x + count`. A struct of one pointer is passed exactly as that pointer is, and has room for the offset.
std::optional<LaunchArgument> parse_offset_pointer(std::string_view text, const DirectiveContext& context) {
  std::string_view rest = text;
  const std::string buffer(take_word(rest));
  if (!context.scope.has_buffer(buffer) || !rest.starts_with('+')) return std::nullopt;
  context.need_cuda("a buffer plus an offset", "pass it whole, with the offset as a further argument");
  const LaunchArgument pointer{ArgumentKind::buffer, buffer, context.scope.find(buffer)->type,
                               context.planned(rest.substr(1))};
  return LaunchArgument{ArgumentKind::structure, std::string(text), {}, {}, {pointer}};
}

/// One argument, or the many of `{} * 16`.
void add_launch_arguments(std::string_view text, const DirectiveContext& context, LaunchDirective& launch) {
  std::int64_t count = 1;
  if (text.starts_with("{}") && trim(text.substr(2)).starts_with('*')) {
    count = evaluate_count(Expression::parse(trim(text.substr(2)).substr(1), context.place), {});
    text = text.substr(0, 2);
  }
  if (std::cmp_greater(count, limits::launch_arguments - launch.arguments.size()))
    fail_input("the launch has more arguments than the limit of {}", limits::launch_arguments);
  launch.arguments.insert(launch.arguments.end(), count, parse_launch_argument(text, context));
}

bool passes_buffer(const std::vector<LaunchArgument>& arguments, const std::string& buffer) {
  return std::ranges::any_of(arguments, [&](const LaunchArgument& argument) {
    return (argument.kind == ArgumentKind::buffer && argument.text == buffer) ||
           passes_buffer(argument.members, buffer);
  });
}

void add_swap(std::string_view inside, const DirectiveContext& context, LaunchDirective& launch) {
  const std::vector<std::string_view> names = split_items(inside);
  if (names.size() != 2 || names[0] == names[1]) fail_input("swap takes two different buffers");
  const std::array pair{context.scope.buffer(names[0]), context.scope.buffer(names[1])};
  if (context.scope.find(pair[0])->type != context.scope.find(pair[1])->type) {
    fail_input("{} and {} differ in type, so they cannot swap", pair[0], pair[1]);
  }
  if (!passes_buffer(launch.arguments, pair[0]) && !passes_buffer(launch.arguments, pair[1])) {
    fail_input("the launch passes neither {} nor {}, so swapping them does nothing", pair[0], pair[1]);
  }
  launch.swaps.push_back(pair);
}

void add_launch_clause(std::string_view word, std::string_view inside, const DirectiveContext& context,
                       LaunchDirective& launch) {
  if (word == "shared") context.need_cuda("shared(...)", "pass local(f32[COUNT]) as an argument");
  if (word == "cluster" || word == "cooperative")
    context.need_cuda(word, "split the work into several launches");
  if (word == "grid") launch.grid = context.planned_list(word, inside, 3, occupancy_name);
  if (word == "block") launch.block = context.planned_list(word, inside, 3);
  if (word == "cluster") launch.cluster = context.planned_list(word, inside, 3);
  if (word == "shared") launch.shared = context.planned(inside);
  if (word == "when") launch.when = context.planned(inside);
  if (word == "repeat") launch.repeat = context.planned(inside);
  if (word == "cooperative") launch.cooperative = true;
  if (word == "overlap") launch.overlap = true;
  if (word == "swap") add_swap(inside, context, launch);
}

}  // namespace

LaunchArgument parse_launch_argument(std::string_view text, const DirectiveContext& context) {
  const std::string written(text);
  if (const Scope::Entry* entry = context.scope.find(text)) {
    if (entry->kind == Scope::Kind::tensor_map) return {ArgumentKind::tensor_map, written};
    if (context.scope.has_buffer(text)) return {ArgumentKind::buffer, written, entry->type};
    if (entry->kind == Scope::Kind::scalar)
      return {ArgumentKind::scalar, written, entry->type, context.planned(text)};
  } else if (is_one_of(text, {"null", "nullptr", "NULL"})) {
    return {ArgumentKind::null, written};
  }
  if (std::optional<LaunchArgument> pointer = parse_offset_pointer(text, context)) return std::move(*pointer);
  if (const auto braces = as_application(text, '{'); braces && braces->word.empty()) {
    return parse_struct(text, braces->inside, context);
  }
  if (const auto call = as_application(text)) {
    if (call->word == "local") return parse_local(text, call->inside, context);
    // int(...) is Python's, which drops a fraction; the casts refuse one.
    if (const auto type = parse_data_type(call->word); type && call->word != "int") {
      return {ArgumentKind::scalar, written, type,
              context.planned(*type == DataType::boolean ? fmt::format("bool({})", call->inside)
                                                         : std::string(call->inside))};
    }
  }
  return {ArgumentKind::scalar, written, std::nullopt, context.planned(text)};
}

LaunchDirective parse_launch(std::string_view text, const DirectiveContext& context) {
  LaunchDirective launch;
  launch.place = context.place;
  launch.kernel = take_kernel_name(text, context);
  for (const std::string_view item : split_items(take_bracketed(text, '('))) {
    add_launch_arguments(item, context, launch);
  }
  for (const auto& [word, inside] : parse_clauses(text, launch_clause_words())) {
    add_launch_clause(word, inside, context, launch);
  }
  if (launch.grid.empty() || launch.block.empty()) {
    fail_input("the launch needs {}(...), {}", launch.grid.empty() ? "grid" : "block", launch_example);
  }
  if (!launch.swaps.empty() && !launch.repeat)
    fail_input("swap needs repeat(n): buffers trade places after each repetition");
  return launch;
}

}  // namespace kf
