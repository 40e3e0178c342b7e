#include "search/rewrite/answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <ranges>

#include "base/error.hpp"
#include "base/lines.hpp"

namespace kf {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::size_t longest_answer = 1 << 20;
constexpr std::size_t most_edits = 200;
constexpr std::size_t longest_remark = 400;

std::size_t run_of(char letter, std::string_view line) {
  return std::min(line.find_first_not_of(letter), line.size());
}

/// Models miscount the seven marks, so five will do.
bool is_edit_marker(std::string_view line, char mark, std::string_view word) {
  line = trim(line);
  const std::size_t marks = run_of(mark, line);
  return marks >= 5 && to_lower(trim(line.substr(marks))) == word;
}

std::vector<TextEdit> find_edits(const Lines& lines) {
  std::vector<TextEdit> edits;
  std::string* part = nullptr;
  for (const std::string_view line : lines) {
    const bool opens = is_edit_marker(line, '<', "search");
    const bool closes = is_edit_marker(line, '>', "replace");
    if (part == nullptr) {
      if (closes)
        throw UnusableAnswer(fmt::format("edit {} lacks its <<<<<<< SEARCH line", edits.size() + 1));
      if (opens) part = &edits.emplace_back().search;
    } else if (opens) {
      throw UnusableAnswer(fmt::format("edit {} lacks its >>>>>>> REPLACE line", edits.size()));
    } else if (closes) {
      if (part == &edits.back().search)
        throw UnusableAnswer(fmt::format("edit {} lacks its ======= line", edits.size()));
      part = nullptr;
    } else if (part == &edits.back().search && is_edit_marker(line, '=', "")) {
      part = &edits.back().replacement;
    } else {
      *part += line;
    }
  }
  if (part != nullptr)
    throw UnusableAnswer(
        fmt::format("the answer is cut short: edit {} lacks its >>>>>>> REPLACE line", edits.size()));
  if (edits.size() > most_edits)
    throw UnusableAnswer(fmt::format("there are more than {} edits", most_edits));
  return edits;
}

struct Markdown {
  Lines prose;
  std::vector<std::string> blocks;
  bool ends_in_block = false;
};

Markdown split_fences(const Lines& lines) {
  Markdown parts;
  std::string_view fence;
  for (const std::string_view line : lines) {
    const std::string_view bare = trim(line);
    const std::size_t marks = std::max(run_of('`', bare), run_of('~', bare));
    if (!fence.empty()) {
      if (marks == bare.size() && bare.starts_with(fence)) {
        fence = {};
      } else {
        parts.blocks.back() += line;
      }
    } else if (marks >= 3 && !mentions(bare.substr(marks), "`")) {
      fence = bare.substr(0, marks);
      parts.blocks.emplace_back();
    } else if (!bare.empty()) {
      parts.prose.push_back(bare);
    }
  }
  parts.ends_in_block = !fence.empty();
  return parts;
}

/// The rest of a line such as "**Idea:** tile it".
std::optional<std::string_view> after_label(std::string_view line, std::string_view label) {
  const auto skip_marks = [&] {
    line.remove_prefix(std::min(line.find_first_not_of("*#-_` "), line.size()));
  };
  skip_marks();
  if (to_lower(line.substr(0, label.size())) != label) return std::nullopt;
  line.remove_prefix(label.size());
  skip_marks();
  if (!line.starts_with(':')) return std::nullopt;
  line.remove_prefix(1);
  return trim(line.substr(run_of('*', line)));
}

std::string labelled_remark(const Lines& prose, std::string_view label) {
  for (const std::string_view line : prose) {
    if (const auto rest = after_label(line, label)) return abbreviate(*rest, longest_remark);
  }
  return {};
}

std::vector<HeaderLookup> find_lookups(const Lines& lines) {
  std::vector<HeaderLookup> lookups;
  for (const std::string_view line : lines) {
    if (const auto query = after_label(line, "search headers"))
      lookups.push_back({true, std::string(*query)});
    if (const auto place = after_label(line, "read header")) {
      const std::string_view path = place->substr(0, place->find_first_of(" :"));
      HeaderLookup& lookup = lookups.emplace_back(HeaderLookup{false, std::string(path)});
      const std::string_view rest = place->substr(path.size());
      const std::string_view number = rest.substr(std::min(rest.find_first_of("0123456789"), rest.size()));
      std::from_chars(number.data(), number.data() + number.size(), lookup.first_line);
    }
  }
  return lookups;
}

bool has_launch(std::string_view code) {
  return mentions(code, "//kf launch") || mentions(code, "// kf launch");
}

/// The last block that launches something, since earlier ones are drafts or quotations. A block that only
/// quotes directives is passed over.
std::string choose_block(const std::vector<std::string>& blocks) {
  const auto is_whole = [](const std::string& block) { return has_launch(block) && mentions(block, ";"); };
  for (const auto& block : std::views::reverse(blocks)) {
    if (is_whole(block)) return block;
  }
  if (std::ranges::any_of(blocks, has_launch))
    throw UnusableAnswer("the //kf lines and the code must be in one fenced block");
  std::string longest = std::ranges::max(blocks, {}, &std::string::size);
  if (trim(longest).empty()) throw UnusableAnswer("the answer's code block is empty");
  return longest;
}

std::string decode_answer(std::string_view text) {
  if (text.size() > longest_answer)
    throw UnusableAnswer(fmt::format("the answer is longer than {} bytes", longest_answer));
  try {
    return decode_text(text, "the answer");
  } catch (const Error& error) {
    throw UnusableAnswer(error.what());
  }
}

}  // namespace

Answer parse_answer(std::string_view text) {
  const std::string decoded = decode_answer(text);
  const std::string_view bare = trim(decoded);
  if (bare.empty()) throw UnusableAnswer("the answer is empty");
  const Lines lines = split_lines(decoded);
  const Markdown parts = split_fences(lines);
  Answer answer{.idea = labelled_remark(parts.prose, "idea"),
                .lesson = labelled_remark(parts.prose, "lesson"),
                .edits = find_edits(lines)};
  if (!answer.edits.empty()) return answer;
  if (std::ranges::none_of(parts.blocks, has_launch)) answer.lookups = find_lookups(lines);
  if (!answer.lookups.empty()) return answer;
  if (parts.ends_in_block)
    throw UnusableAnswer("the answer is cut short: its last code block is never closed");
  if (!parts.blocks.empty()) {
    answer.source = choose_block(parts.blocks);
    if (answer.idea.empty() && !parts.prose.empty())
      answer.idea = abbreviate(parts.prose.front(), longest_remark);
  } else if (has_launch(bare) && (bare.starts_with('/') || bare.starts_with('#'))) {
    answer.source = decoded;
  } else {
    throw UnusableAnswer(
        fmt::format("the answer holds neither a fenced code block nor SEARCH/REPLACE edits: \"{}\"",
                    abbreviate(parts.prose.front(), 120)));
  }
  return answer;
}

}  // namespace kf
