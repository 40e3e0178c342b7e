#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// Whether `word` is `known`, or differs from it by a typing slip in every three letters at most.
bool is_close_to(std::string_view word, std::string_view known);

/// The end of a message about an unknown word: `; did you mean "shapes"?` if a known word is close,
/// otherwise `; expected one of: a, b, c`.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace kf
