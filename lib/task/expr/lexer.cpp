#include "task/expr/lexer.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/words.hpp"

namespace kf::expr {
namespace {

bool opens_number(std::string_view text) {
  return is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]));
}

bool opens_text(std::string_view text) {
  return text[0] == '"' || text[0] == '\'';
}

int number_base(std::string_view text) {
  const std::string prefix = to_lower(text.substr(0, 2));
  if (prefix == "0x") return 16;
  return prefix == "0b" ? 2 : 10;
}

std::size_t number_length(std::string_view text) {
  const bool is_decimal = number_base(text) == 10;
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool follows_exponent = is_decimal && (text[end - 1] == 'e' || text[end - 1] == 'E');
    const bool is_sign = text[end] == '+' || text[end] == '-';
    if (!is_word_letter(text[end]) && text[end] != '.' && !(is_sign && follows_exponent)) break;
  }
  return end;
}

std::size_t text_length(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[0]) return i + 1;
  }
  fail_input("the closing {} is missing", text[0]);
}

Value number_value(std::string_view token) {
  const int base = number_base(token);
  std::string digits(token.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  const bool is_real = base == 10 && digits.find_first_of(".eE") != std::string::npos;
  if (is_real && (digits.back() == 'f' || digits.back() == 'F')) digits.pop_back();
  const char* end = digits.data() + digits.size();
  std::int64_t integer = 0;
  double real = 0;
  const std::from_chars_result result = is_real ? std::from_chars(digits.data(), end, real)
                                                : std::from_chars(digits.data(), end, integer, base);
  if (result.ec == std::errc::result_out_of_range)
    fail_input("{} does not fit in 64 bits", abbreviate(token, 40));
  if (result.ec != std::errc() || result.ptr != end) fail_input("{} is not a number", abbreviate(token, 40));
  return is_real ? Value{real} : Value{integer};
}

}  // namespace

std::string_view leading_token(std::string_view text) {
  if (text.empty()) return text;
  if (opens_number(text)) return text.substr(0, number_length(text));
  if (opens_text(text)) return text.substr(0, text_length(text));
  if (is_word_letter(text[0])) return leading_word(text);
  const bool is_pair =
      is_one_of(text.substr(0, 2), {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});
  std::size_t length = is_pair ? 2 : 1;
  // Keeps a character of several bytes whole for the message that refuses it.
  while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;
  return text.substr(0, length);
}

bool is_literal(std::string_view token) {
  return !token.empty() && (opens_number(token) || opens_text(token));
}

Value literal_value(std::string_view token) {
  if (!opens_text(token)) return number_value(token);
  std::string text;
  for (std::size_t i = 1; i + 1 < token.size(); ++i) {
    const bool is_escape = token[i] == '\\' && is_one_of(token.substr(i + 1, 1), {"\\", "\"", "'"});
    text += token[is_escape ? ++i : i];
  }
  return {std::move(text)};
}

}  // namespace kf::expr
