#pragma once

#include <string_view>

#include "task/expression.hpp"

namespace kf::expr {

/// The token that opens `text`, which must not start with white space; empty at the end.
std::string_view leading_token(std::string_view text);
/// Whether the token is a number or a quoted text.
bool is_literal(std::string_view token);
Value literal_value(std::string_view token);

}  // namespace kf::expr
