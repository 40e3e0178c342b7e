#include "profile/adapters/live_code.hpp"

#include <algorithm>
#include <charconv>

#include "kf/error.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

std::optional<bool> decide_condition(const ScannedSource& scanned, const PreprocessorLine& line,
                                     const Bindings& macros) {
  if (line.token(0) == "else") return true;
  if (!is_one_of(line.token(0), {"if", "elif"}) || line.tokens.size() < 2) return std::nullopt;
  try {
    return Expression::parse(scanned.span(line.token(1), line.tokens.back()), "#if").holds(macros);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Bindings numeric_macros(std::string_view text) {
  Bindings macros;
  const ScannedSource scanned(text);
  for (const PreprocessorLine& line : scanned.preprocessor) {
    const std::string_view digits = line.token(2);
    std::int32_t value = 0;
    if (line.defined_name().empty() || line.tokens.size() != 3) continue;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ptr ==
        digits.data() + digits.size())
      macros[std::string(line.defined_name())] = {std::int64_t{value}};
  }
  return macros;
}

void drop_dead_branches(ScannedSource& scanned, const Bindings& macros) {
  struct Conditional {
    bool is_live = true;
    bool is_settled = false;  ///< An earlier branch is known to be taken.
  };
  std::vector<Conditional> open;
  std::vector<CodeToken> live;
  auto line = scanned.preprocessor.begin();
  for (const CodeToken& token : scanned.code) {
    for (; line != scanned.preprocessor.end() && line->text.data() < token.text.data(); ++line) {
      if (is_one_of(line->token(0), {"if", "ifdef", "ifndef"})) open.emplace_back();
      if (open.empty()) continue;
      if (line->token(0) == "endif") open.pop_back();
      if (!is_one_of(line->token(0), {"if", "elif", "else"})) continue;
      const std::optional<bool> holds = decide_condition(scanned, *line, macros);
      open.back() = {!open.back().is_settled && holds.value_or(true),
                     open.back().is_settled || holds.value_or(false)};
    }
    if (std::ranges::all_of(open, &Conditional::is_live)) live.push_back(token);
  }
  scanned.code = std::move(live);
}

}  // namespace kf
