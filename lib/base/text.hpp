#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/files.hpp"

namespace kf {

/// Text as people save it (UTF-8, UTF-16 or UTF-32 with or without a byte-order mark, Latin-1; CRLF or CR),
/// as UTF-8 with \n line ends. Throws bad_input, naming `origin`, for data that is not text.
std::string decode_text(std::string_view bytes, const std::string& origin);

/// Reads and decodes a file of at most `max_bytes`.
std::string read_text(const fs::path& path, std::size_t max_bytes);

/// Without the white space at both ends.
std::string_view trim(std::string_view text);

/// With ASCII letters in lower case.
std::string to_lower(std::string_view text);

/// For messages: at most about `max_bytes` of UTF-8 text, with "..." where it was cut.
std::string abbreviate(std::string_view text, std::size_t max_bytes = 200);

}  // namespace kf
