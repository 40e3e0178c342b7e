#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// The end of a message about an unknown word: `; did you mean "shapes"?` if a known word is close,
/// otherwise `; expected one of: a, b, c`.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace kf
