#include "search/rewrite/edits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/lines.hpp"

namespace kf {
namespace {

/// Views into `text` of each run of whole lines that equals `search`, line by line.
template <typename Equal>
std::vector<std::string_view> find_line_runs(std::string_view text, std::string_view search,
                                             const Equal& equal) {
  const std::vector<std::string_view> lines = split_lines(text);
  const std::vector<std::string_view> wanted = split_lines(search);
  std::vector<std::string_view> found;
  for (std::size_t first = 0; first + wanted.size() <= lines.size(); ++first) {
    if (std::equal(wanted.begin(), wanted.end(), lines.begin() + static_cast<std::ptrdiff_t>(first), equal))
      found.emplace_back(lines[first].begin(), lines[first + wanted.size() - 1].end());
  }
  return found;
}

std::vector<std::string_view> find_parts(std::string_view text, std::string_view part) {
  std::vector<std::string_view> found;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    found.push_back(text.substr(at, part.size()));
  return found;
}

std::string explain_miss(std::string_view text, std::string_view search) {
  for (const std::string_view line : nonblank_lines(search)) {
    if (!mentions(text, line)) return fmt::format("there is no line `{}`", abbreviate(line, 120));
  }
  return "its lines are all there, but not next to each other in that order";
}

void apply_edit(std::string& text, const TextEdit& edit, std::size_t number) {
  const std::string_view core = trim(edit.search);
  if (core.empty())
    throw UnusableAnswer(fmt::format("edit {} has nothing between SEARCH and =======", number));
  std::string_view replacement = edit.replacement;
  std::vector<std::string_view> found = find_line_runs(text, edit.search, std::equal_to());
  if (found.empty()) {
    found = find_line_runs(text, edit.search,
                           [](std::string_view a, std::string_view b) { return trim(a) == trim(b); });
  }
  if (found.empty()) {
    found = find_parts(text, core);
    replacement = trim(replacement);
  }
  if (found.empty())
    throw UnusableAnswer(fmt::format("edit {} does not apply: {}", number, explain_miss(text, edit.search)));
  if (found.size() > 1) {
    throw UnusableAnswer(fmt::format("edit {} does not apply: `{}` is found in {} places; quote more lines",
                                     number, abbreviate(nonblank_lines(core).front(), 120), found.size()));
  }
  text.replace(static_cast<std::size_t>(found[0].data() - text.data()), found[0].size(), replacement);
}

}  // namespace

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::string apply_edits(std::string_view text, const std::vector<TextEdit>& edits) {
  std::string edited(text);
  for (std::size_t index = 0; index < edits.size(); ++index) apply_edit(edited, edits[index], index + 1);
  if (edited == text) throw UnusableAnswer("the edits change nothing");
  return edited;
}

}  // namespace kf
