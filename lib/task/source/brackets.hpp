#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace kf {

// These skip quoted text and whatever is in brackets. They throw bad_input with the cause alone.

/// Whether < and > are brackets, as among template arguments. Inside other brackets they never are.
enum class Angles : bool { operators, brackets };

/// The position of the first of the `wanted` letters, or npos.
std::size_t find_outside_brackets(std::string_view text, std::string_view wanted,
                                  Angles angles = Angles::operators);

/// The trimmed items between commas. The last may be followed by a comma too.
std::vector<std::string_view> split_items(std::string_view text, Angles angles = Angles::operators);

/// Removes the bracketed text that opens `text`, with the space after it, and returns what was inside.
std::string_view take_bracketed(std::string_view& text, char opening);

/// Removes the word that opens `text`, with the space after it.
std::string_view take_word(std::string_view& text);

/// `word(inside)`, or with another kind of bracket.
struct Application {
  std::string_view word;
  std::string_view inside;
};

/// Empty unless that is all of `text`.
std::optional<Application> as_application(std::string_view text, char opening = '(');

}  // namespace kf
