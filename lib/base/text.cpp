#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.hpp"

namespace kf {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::string_view mark;
  std::size_t unit_bytes;
  bool big_endian;
};

// UTF-32 comes first because its little-endian mark begins with that of UTF-16.
constexpr std::array<WideEncoding, 4> wide_encodings{{{"\xFF\xFE\0\0"sv, 4, false},
                                                      {"\0\0\xFE\xFF"sv, 4, true},
                                                      {"\xFF\xFE"sv, 2, false},
                                                      {"\xFE\xFF"sv, 2, true}}};

bool is_continuation_byte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

bool is_unicode_scalar(char32_t code) {
  return code < 0xD800 || (code >= 0xE000 && code <= 0x10FFFF);
}

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> lead{0, 0xC0, 0xE0, 0xF0};
  const int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(lead[tail] | (code >> (6 * tail)));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

/// The length of the UTF-8 sequence that opens `bytes`; 0 if it is malformed.
std::size_t utf8_sequence_length(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes[0]);
  if (first < 0x80) return 1;
  const std::size_t length = 2 + (first >= 0xE0) + (first >= 0xF0);
  if (first < 0xC2 || first > 0xF4 || bytes.size() < length) return 0;
  char32_t code = first & (0x7F >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (!is_continuation_byte(bytes[i])) return 0;
    code = code << 6 | (bytes[i] & 0x3F);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  return code >= least[length - 2] && is_unicode_scalar(code) ? length : 0;
}

/// Keeps what is UTF-8 and reads every other byte as Latin-1, since files that were edited twice mix both.
std::string decode_narrow(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t length = utf8_sequence_length(bytes);
    if (length == 0) append_utf8(text, static_cast<unsigned char>(bytes[0]));
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string decode_wide(std::string_view bytes, const WideEncoding& encoding, const std::string& origin) {
  const std::size_t width = encoding.unit_bytes;
  const auto take_unit = [&] {
    if (bytes.size() < width) fail_input("{}: the UTF-{} text ends in mid-character", origin, 8 * width);
    char32_t unit = 0;
    for (std::size_t i = 0; i < width; ++i) {
      unit = unit << 8 | static_cast<unsigned char>(bytes[encoding.big_endian ? i : width - 1 - i]);
    }
    bytes.remove_prefix(width);
    return unit;
  };
  if (bytes.starts_with(encoding.mark)) bytes.remove_prefix(width);
  std::string text;
  while (!bytes.empty()) {
    char32_t code = take_unit();
    if (width == 2 && (code & 0xFC00) == 0xD800) {
      const char32_t low = take_unit();
      if ((low & 0xFC00) == 0xDC00) code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (!is_unicode_scalar(code)) fail_input("{}: this is not valid UTF-{} text", origin, 8 * width);
    append_utf8(text, code);
  }
  return text;
}

/// Without a mark, the zero bytes of a first character in ASCII give the encoding away.
std::optional<WideEncoding> detect_wide_encoding(std::string_view bytes) {
  for (const WideEncoding& encoding : wide_encodings) {
    if (bytes.starts_with(encoding.mark)) return encoding;
  }
  for (const WideEncoding& encoding : wide_encodings) {
    const std::size_t width = encoding.unit_bytes;
    if (bytes.empty() || bytes.size() % width != 0) continue;
    const std::string_view unit = bytes.substr(0, width);
    const bool one_byte_set = std::ranges::count(unit, '\0') + 1 == std::ssize(unit);
    if (one_byte_set && (encoding.big_endian ? unit.back() : unit.front()) != '\0') return encoding;
  }
  return std::nullopt;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& origin) {
  const std::optional<WideEncoding> wide = detect_wide_encoding(bytes);
  std::string text = wide ? decode_wide(bytes, *wide, origin) : decode_narrow(bytes);
  if (text.find('\0') != std::string::npos) fail_input("{}: this is not text: it holds a zero byte", origin);
  unify_line_ends(text);
  return text;
}

std::string read_text(const fs::path& path, std::size_t max_bytes) {
  return decode_text(read_file(path, max_bytes), path.string());
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\n\r\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string abbreviate(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && is_continuation_byte(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "...";
}

}  // namespace kf
