#include "task/source/text_with_holes.hpp"

#include <algorithm>

namespace kf {

void TextWithHoles::replace(std::size_t offset, std::size_t length, Replacement replacement) {
  edits_.emplace(std::pair(offset, length > 0), Edit{length, std::move(replacement)});
}

void TextWithHoles::replace(std::size_t offset, std::size_t length, std::string text) {
  replace(offset, length, [text = std::move(text)](const Filler&) { return text; });
}

std::string TextWithHoles::fill(const Filler& value_of) const {
  std::string filled;
  std::size_t done = 0;
  for (const auto& [key, edit] : edits_) {
    const std::size_t offset = key.first;
    if (offset < done) continue;
    filled += text_.substr(done, offset - done);
    filled += edit.replacement(value_of);
    filled.append(std::ranges::count(text_.substr(offset, edit.length), '\n'), '\n');
    done = offset + edit.length;
  }
  return filled.append(text_.substr(done));
}

}  // namespace kf
