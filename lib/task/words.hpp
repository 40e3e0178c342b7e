#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace kf {

// The <cctype> functions follow the host application's locale, so these stand in for them.

inline bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

inline bool is_space(char letter) {
  return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

inline bool is_word_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// The letters, digits and underscores that open `text`.
inline std::string_view leading_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if_not(text, is_word_letter) - text.begin());
}

inline bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && leading_word(text).size() == text.size();
}

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

template <typename List, typename Item>
bool has_item(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

}  // namespace kf
