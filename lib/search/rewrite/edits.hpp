#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// Why nothing can be made of an answer, in words for the user and for the model.
struct UnusableAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TextEdit {
  std::string search, replacement;  ///< Whole lines, each with its line end.
};

/// Applies all edits in order, or throws UnusableAnswer. Each must match in exactly one place: as it is, or
/// else with the space around each line ignored.
std::string apply_edits(std::string_view text, const std::vector<TextEdit>& edits);

/// With their line ends.
std::vector<std::string_view> split_lines(std::string_view text);

}  // namespace kf
