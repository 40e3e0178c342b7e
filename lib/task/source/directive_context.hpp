#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "task/source/directives.hpp"
#include "task/source/scope.hpp"

namespace kf {

/// What the parser of one directive works with. Parsers throw bad_input with the cause alone.
struct DirectiveContext {
  const std::string& place;
  Language language;
  Scope& scope;
  Directives& directives;

  /// Parses an expression of a launch plan, and checks its names.
  Expression planned(std::string_view text, std::string_view extra_name = {}) const;
  /// From one to `most` of them, between commas.
  std::vector<Expression> planned_list(std::string_view clause, std::string_view text, std::size_t most,
                                       std::string_view extra_name = {}) const;
  /// Throws in any other language.
  void need_cuda(std::string_view feature, std::string_view remedy) const;
};

/// Each clause's word, and what stands in its parentheses. Only `swap` may come twice.
using Clauses = std::multimap<std::string_view, std::string_view>;
Clauses parse_clauses(std::string_view text, const std::vector<std::string>& words);

DataType parse_type_word(std::string_view word);
/// The values of a `tune`, without repeats.
std::vector<KnobValue> parse_knob_values(std::string_view text, const DirectiveContext& context);
LaunchArgument parse_launch_argument(std::string_view text, const DirectiveContext& context);
LaunchDirective parse_launch(std::string_view text, const DirectiveContext& context);

}  // namespace kf
