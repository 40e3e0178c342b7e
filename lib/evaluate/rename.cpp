#include "evaluate/rename.hpp"

#include <cctype>

namespace kf {

bool rename_identifier(std::string& text, const std::string& name, const std::string& replacement) {
  const auto continues_word = [&](std::size_t at) {
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
  };
  bool found = false;
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if (continues_word(at - 1) || continues_word(at + name.size())) continue;
    text.replace(at, name.size(), replacement);
    found = true;
  }
  return found;
}

}  // namespace kf
