#include "base/lines.hpp"

#include <algorithm>

namespace kf {

std::vector<std::string_view> nonblank_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!trim(line).empty()) lines.push_back(trim(line));
  }
  return lines;
}

}  // namespace kf
