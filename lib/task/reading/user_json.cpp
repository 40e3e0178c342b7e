#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/limits.hpp"
#include "task/reading/json_field.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

/// Turns comments and trailing commas into spaces, so that a strict parser's positions hold for the user's
/// text, and checks what that parser would let pass: nesting, and keys that come twice.
class JsonCleaner {
 public:
  JsonCleaner(std::string_view text, const std::string& origin) : text_(text), origin_(origin) {}

  std::string clean() {
    while (at_ < text_.size()) {
      const std::string_view rest = std::string_view(text_).substr(at_);
      if (rest.starts_with("//")) {
        blank(std::min(rest.find('\n'), rest.size()));
      } else if (rest.starts_with("/*")) {
        const std::size_t end = rest.find("*/", 2);
        if (end == std::string_view::npos) fail_at(at_, "this comment is never closed");
        blank(end + 2);
      } else if (is_space(rest[0])) {
        ++at_;
      } else {
        take_token();
      }
    }
    if (last_ == '\0') fail_input("{}: the file is empty", origin_);
    return text_;
  }

  [[noreturn]] void fail_at(std::size_t offset, std::string_view cause) const {
    const std::string_view before = std::string_view(text_).substr(0, offset);
    fail_input("{}:{}:{}: {}", origin_, std::ranges::count(before, '\n') + 1,
               before.size() - before.rfind('\n'), cause);
  }

 private:
  void blank(std::size_t length) {
    for (; length > 0; --length, ++at_) text_[at_] = text_[at_] == '\n' ? '\n' : ' ';
  }

  void take_token() {
    const std::size_t start = at_;
    const char letter = text_[at_++];
    if (letter == '"') {
      while (at_ < text_.size() && text_[at_] != '"' && text_[at_] != '\n') at_ += text_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_ + 1, text_.size());
    } else if (letter == '{' || letter == '[') {
      if (keys_.size() == limits::json_depth)
        fail_at(start, fmt::format("nested deeper than the limit of {}", limits::json_depth));
      keys_.emplace_back();
    } else if (letter == '}' || letter == ']') {
      if (last_ == ',' && is_comma_after_value_) text_[last_start_] = ' ';
      if (!keys_.empty()) keys_.pop_back();
    } else if (letter == ':' && last_ == '"' && !keys_.empty()) {
      add_key();
    }
    is_comma_after_value_ = letter == ',' && last_ != '{' && last_ != '[';
    last_ = letter;
    last_start_ = start;
    last_end_ = at_;
  }

  void add_key() {
    const Json key = Json::parse(text_.substr(last_start_, last_end_ - last_start_), nullptr, false);
    if (!key.is_string()) return;
    if (!keys_.back().insert(key.get<std::string>()).second) {
      fail_at(last_start_, fmt::format("the key {} is given twice", abbreviate(dump(key), 60)));
    }
    if (keys_.back().size() > limits::json_object_keys) {
      fail_at(last_start_,
              fmt::format("an object has more keys than the limit of {}", limits::json_object_keys));
    }
  }

  std::string text_;
  const std::string& origin_;
  std::size_t at_ = 0;
  std::vector<std::set<std::string>> keys_;  ///< Of each open bracket.
  char last_ = '\0';                         ///< The first letter of the token before.
  std::size_t last_start_ = 0;
  std::size_t last_end_ = 0;
  bool is_comma_after_value_ = false;
};

/// Drops the library's error number and position.
std::string cause_of(const Json::exception& error) {
  std::string_view cause = error.what();
  for (const std::string_view opening : {"] ", " - "}) {
    if (const std::size_t at = cause.find(opening); at != std::string_view::npos)
      cause.remove_prefix(at + opening.size());
  }
  return decode_text(abbreviate(cause), "");  // What it last read may end in mid-character.
}

}  // namespace

Json parse_user_json(std::string_view text, const std::string& origin) {
  JsonCleaner cleaner(text, origin);
  const std::string strict = cleaner.clean();
  try {
    return Json::parse(strict);
  } catch (const Json::parse_error& error) {
    const std::size_t offset = std::min(std::max<std::size_t>(error.byte, 1), strict.size()) - 1;
    if (is_one_of(leading_word(std::string_view(strict).substr(offset)), {"NaN", "Infinity"}))
      cleaner.fail_at(offset, "broken JSON: a number must be finite");
    const bool has_wrong_quote = strict[offset] == '\'' || strict.substr(offset).starts_with("\xE2\x80");
    cleaner.fail_at(offset, "broken JSON: " + (has_wrong_quote ? "texts and keys need plain double quotes"
                                                               : cause_of(error)));
  } catch (const Json::exception& error) {
    fail_input("{}: broken JSON: {}", origin, cause_of(error));
  }
}

}  // namespace kf
