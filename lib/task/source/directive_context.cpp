#include "task/source/directive_context.hpp"

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/source/brackets.hpp"
#include "task/words.hpp"

namespace kf {

Expression DirectiveContext::planned(std::string_view text, std::string_view extra_name) const {
  Expression expression = Expression::parse(text, place);
  scope.check(expression, extra_name);
  directives.planned_names.insert(expression.names().begin(), expression.names().end());
  return expression;
}

std::vector<Expression> DirectiveContext::planned_list(std::string_view clause, std::string_view text,
                                                       std::size_t most, std::string_view extra_name) const {
  std::vector<Expression> expressions;
  for (const std::string_view item : split_items(text)) expressions.push_back(planned(item, extra_name));
  if (expressions.empty() || expressions.size() > most) {
    fail_input("{}(...) takes 1 to {} extents, not {}", clause, most, expressions.size());
  }
  return expressions;
}

void DirectiveContext::need_cuda(std::string_view feature, std::string_view remedy) const {
  if (language != Language::cuda) fail_input("{} is for CUDA only; {}", feature, remedy);
}

Clauses parse_clauses(std::string_view text, const std::vector<std::string>& words) {
  Clauses clauses;
  while (!text.empty()) {
    const std::string_view word = take_word(text);
    if (!has_item(words, word)) {
      fail_input("unknown clause \"{}\"{}", abbreviate(word.empty() ? text : word, 30), suggest(word, words));
    }
    if (clauses.contains(word) && word != "swap") fail_input("{} is given twice", word);
    clauses.emplace(word, word == "cooperative" || word == "overlap" ? "" : take_bracketed(text, '('));
  }
  return clauses;
}

DataType parse_type_word(std::string_view word) {
  const std::optional<DataType> type = parse_data_type(word);
  if (!type) fail_input("unknown type \"{}\"{}", abbreviate(word, 40), suggest(word, data_type_names()));
  return *type;
}

}  // namespace kf
