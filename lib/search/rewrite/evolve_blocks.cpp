#include "search/rewrite/evolve_blocks.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/lines.hpp"
#include "search/rewrite/edits.hpp"
#include "task/source/scan.hpp"

namespace kf {
namespace {

constexpr std::string_view block_start = "EVOLVE-BLOCK-START";
constexpr std::string_view block_end = "EVOLVE-BLOCK-END";

struct Markers {
  std::vector<std::size_t> offsets;  ///< Starts and ends in turn.
  std::string problem;
};

Markers find_markers(std::string_view source) {
  Markers markers;
  std::size_t number = 0;
  for (const std::string_view line : split_lines(source)) {
    ++number;
    const bool starts = mentions(line, block_start);
    // A line that names both speaks of the markers.
    if (starts == mentions(line, block_end)) continue;
    if (starts != (markers.offsets.size() % 2 == 0)) {
      markers.problem = starts ? fmt::format("line {}: {} inside a block", number, block_start)
                               : fmt::format("line {}: {} without a start", number, block_end);
      return markers;
    }
    markers.offsets.push_back(static_cast<std::size_t>(line.data() - source.data()) +
                              line.find(starts ? block_start : block_end));
  }
  if (markers.offsets.size() % 2 == 1)
    markers.problem = fmt::format("the last block lacks its {}", block_end);
  return markers;
}

struct PlacedToken {
  std::string_view text;
  std::size_t offset = 0;
  int depth = 0;            ///< Of conditionals, so that a block cannot switch off the code after it.
  std::size_t stretch = 0;  ///< How many markers come before it.
};

std::vector<PlacedToken> tokens_outside(const ScannedSource& scanned,
                                        const std::vector<std::size_t>& markers) {
  std::vector<PlacedToken> tokens;
  const auto add = [&](std::string_view text, int depth) {
    const std::size_t offset = scanned.offset_of(text);
    const auto stretch =
        static_cast<std::size_t>(std::ranges::upper_bound(markers, offset) - markers.begin());
    if (stretch % 2 == 0) tokens.push_back({text, offset, depth, stretch});
  };
  for (const CodeToken& token : scanned.code) add(token.text, token.depth);
  for (const PreprocessorLine& line : scanned.preprocessor) {
    for (const std::string_view token : line.tokens) add(token, line.depth);
  }
  std::ranges::sort(tokens, {}, &PlacedToken::offset);
  return tokens;
}

std::string quote_line(const ScannedSource& scanned, const PlacedToken& token) {
  const std::string_view rest = scanned.text.substr(scanned.line_starts[scanned.line_at(token.offset) - 1]);
  return abbreviate(trim(rest.substr(0, rest.find('\n'))), 120);
}

}  // namespace

bool has_evolve_blocks(std::string_view source, const std::string& origin) {
  const Markers markers = find_markers(source);
  if (!markers.problem.empty()) fail_input("{}: {}", origin, markers.problem);
  return !markers.offsets.empty();
}

std::optional<std::string> find_change_outside_blocks(std::string_view original, std::string_view rewritten) {
  const Markers before = find_markers(original);
  const Markers after = find_markers(rewritten);
  if (!after.problem.empty()) return "the EVOLVE blocks' markers do not pair up: " + after.problem;
  if (after.offsets.size() != before.offsets.size()) {
    return fmt::format("the kernel has {} EVOLVE blocks and the answer {}; keep every marker",
                       before.offsets.size() / 2, after.offsets.size() / 2);
  }
  const ScannedSource old_code(original);
  const ScannedSource new_code(rewritten);
  const std::vector<PlacedToken> kept = tokens_outside(old_code, before.offsets);
  const std::vector<PlacedToken> found = tokens_outside(new_code, after.offsets);
  const auto [was, is] = std::ranges::mismatch(kept, found, [](const PlacedToken& a, const PlacedToken& b) {
    return a.text == b.text && a.depth == b.depth && a.stretch == b.stretch;
  });
  if (was == kept.end() && is == found.end()) return std::nullopt;
  const bool is_added = was == kept.end() || (is != found.end() && is->stretch < was->stretch);
  if (is_added) return fmt::format("`{}` is added outside the EVOLVE blocks", quote_line(new_code, *is));
  const bool has_other = is != found.end() && is->stretch == was->stretch && is->text != was->text;
  return fmt::format(
      "the code outside the EVOLVE blocks is changed at `{}`{}", quote_line(old_code, *was),
      has_other ? fmt::format(", where the answer has `{}`", quote_line(new_code, *is)) : std::string());
}

std::string fingerprint_source(std::string_view source) {
  const ScannedSource scanned(source);
  std::string words;
  std::size_t last_end = 0;
  for (const PlacedToken& token : tokens_outside(scanned, {})) {
    // `a - -b` is not `a--b`.
    const bool is_parted = token.offset != last_end && !words.empty() && words.back() == token.text[0];
    words.append(is_parted && mentions("+-&|", token.text) ? "\n\n" : "\n").append(token.text);
    last_end = token.offset + token.text.size();
  }
  for (const std::string_view comment : scanned.line_comments) {
    if (trim(comment.substr(2)).starts_with("kf")) words.append("\n").append(trim(comment));
  }
  return sha256(words);
}

}  // namespace kf
