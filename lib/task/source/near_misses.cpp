#include "task/source/near_misses.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/expression.hpp"
#include "task/source/brackets.hpp"
#include "task/source/directive_lines.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

bool reads_as_condition(std::string_view text) {
  try {
    Expression::parse(text, "");
    return text.find_first_of("<>=%(") != std::string_view::npos;
  } catch (const Error&) {
    return false;
  }
}

/// This tells a directive from prose that opens with the same words.
bool has_form_of(std::string_view directive, std::string_view text) {
  text = trim(text.substr(0, text.find('#')));
  if (directive == "require")
    return reads_as_condition(text) || reads_as_condition(text.substr(0, text.rfind("//")));
  if (!is_identifier(take_word(text))) return false;
  if (directive == "zero") return text.empty() || text.starts_with(',') || text.starts_with("//");
  if (directive == "scratch") return !take_word(text).empty() && text.starts_with('[');
  if (directive != "launch") return text.starts_with('=');
  return text.find_first_of("(<:") == 0 &&
         (text.ends_with(')') || text.ends_with('\\') || text.find("grid(") != std::string_view::npos);
}

/// The directive that one line of a comment comes close to; empty if none.
std::string directive_meant(std::string_view line) {
  const auto skip_marks = [&](std::string_view marks) {
    line.remove_prefix(std::min(line.find_first_not_of(marks), line.size()));
  };
  skip_marks(" \t*!@#");
  if (to_lower(line.substr(0, 2)) != "kf") return {};
  line.remove_prefix(2);
  skip_marks(" \t:.-_");
  const std::string_view word = take_word(line);
  for (const std::string& directive : directive_words()) {
    if (is_close_to(word, directive) && has_form_of(directive, trim(line))) return directive;
  }
  return {};
}

}  // namespace

std::vector<std::string> find_near_misses(const SourceText& source, const ScannedSource& scanned) {
  constexpr std::size_t most_warnings = 10;
  std::vector<std::string> warnings;
  const auto inspect = [&](std::string_view line) {
    const std::string directive = warnings.size() < most_warnings ? directive_meant(line) : "";
    if (directive.empty()) return;
    warnings.push_back(
        fmt::format("{}: this comment has no effect; as a directive, it must open with `//kf {}`",
                    locate(source, scanned.line_at(scanned.offset_of(line))).place(), directive));
  };
  // More slashes than three, or a // inside another comment, switch a directive off on purpose.
  for (const std::string_view comment : scanned.line_comments) {
    if (!opens_directive(comment))
      inspect(comment.substr(0, comment.find('\n')).substr(comment.starts_with("///") ? 3 : 2));
  }
  for (std::string_view comment : scanned.block_comments) {
    comment.remove_prefix(2);
    if (comment.ends_with("*/")) comment.remove_suffix(2);
    while (!comment.empty()) {
      const std::string_view line = comment.substr(0, comment.find('\n'));
      inspect(line);
      comment.remove_prefix(std::min(line.size() + 1, comment.size()));
    }
  }
  return warnings;
}

}  // namespace kf
