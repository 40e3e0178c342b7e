#include "task/source/brackets.hpp"

#include <string>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/expr/lexer.hpp"
#include "task/limits.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

constexpr std::string_view opening_brackets = "([{<";
constexpr std::string_view closing_brackets = ")]}>";

char closing_of(char opening) {
  return closing_brackets.at(opening_brackets.find(opening));
}

}  // namespace

std::size_t find_outside_brackets(std::string_view text, std::string_view wanted, Angles angles) {
  std::string awaited;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    const bool angles_count = angles == Angles::brackets && (awaited.empty() || awaited.back() == '>');
    if (awaited.empty() && has_item(wanted, letter)) return at;
    if (letter == '"' || letter == '\'') {
      at += expr::leading_token(text.substr(at)).size() - 1;
    } else if (is_one_of(text.substr(at, 2), {"<<", "<=", ">="})) {
      ++at;
    } else if (opening_brackets.find(letter) != std::string_view::npos && (letter != '<' || angles_count)) {
      awaited += closing_of(letter);
      if (awaited.size() > limits::bracket_depth)
        fail_input("nested deeper than the limit of {}", limits::bracket_depth);
    } else if (!awaited.empty() && letter == awaited.back()) {
      awaited.pop_back();
    } else if (letter == ')' || letter == ']' || letter == '}') {
      fail_input("the brackets do not match at \"{}\"", abbreviate(text.substr(at), 30));
    }
  }
  if (!awaited.empty()) fail_input("a closing {} is missing", awaited.back());
  return std::string_view::npos;
}

std::vector<std::string_view> split_items(std::string_view text, Angles angles) {
  std::vector<std::string_view> items;
  for (text = trim(text); !text.empty();) {
    const std::size_t comma = find_outside_brackets(text, ",", angles);
    if (comma == 0) fail_input("an item is missing before a comma");
    items.push_back(trim(text.substr(0, comma)));
    text = comma == std::string_view::npos ? "" : trim(text.substr(comma + 1));
  }
  return items;
}

std::string_view take_bracketed(std::string_view& text, char opening) {
  if (!text.starts_with(opening)) {
    fail_input("expected {} at {}", opening,
               text.empty() ? "the end" : fmt::format("\"{}\"", abbreviate(text, 30)));
  }
  const std::size_t length = find_outside_brackets(text.substr(1), std::string(1, closing_of(opening)),
                                                   static_cast<Angles>(opening == '<'));
  if (length == std::string_view::npos) fail_input("a closing {} is missing", closing_of(opening));
  const std::string_view inside = text.substr(1, length);
  text = trim(text.substr(length + 2));
  return inside;
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = leading_word(text);
  text = trim(text.substr(word.size()));
  return word;
}

std::optional<Application> as_application(std::string_view text, char opening) {
  const std::string_view word = take_word(text);
  if (!text.starts_with(opening)) return std::nullopt;
  const std::string_view inside = take_bracketed(text, opening);
  return text.empty() ? std::optional(Application{word, inside}) : std::nullopt;
}

}  // namespace kf
