#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "search/rewrite/edits.hpp"

namespace kf {

/// A request to see library headers before answering.
struct HeaderLookup {
  bool is_search = true;  ///< If not, `text` is a header's path.
  std::string text;
  std::size_t first_line = 1;
};

/// Exactly one of `source`, `edits` and `lookups` is set.
struct Answer {
  std::string idea, lesson;
  std::string source;
  std::vector<TextEdit> edits;
  std::vector<HeaderLookup> lookups;
};

/// Throws UnusableAnswer if the text is empty, cut short, or holds none of the three.
Answer parse_answer(std::string_view text);

}  // namespace kf
