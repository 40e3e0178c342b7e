#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kf {

/// Whether a kernel limits what a model may change. Throws bad_input, naming `origin`, if its markers do not
/// pair up.
bool has_evolve_blocks(std::string_view source, const std::string& origin);

/// Says how `rewritten` differs from `original` outside the EVOLVE blocks, if it does. Comments, spacing and
/// directives do not count.
std::optional<std::string> find_change_outside_blocks(std::string_view original, std::string_view rewritten);

/// Equal for texts that differ only in spacing and in comments that are no directives.
std::string fingerprint_source(std::string_view source);

}  // namespace kf
