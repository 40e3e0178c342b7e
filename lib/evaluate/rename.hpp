#pragma once

#include <string>

namespace kf {

/// Replaces whole identifiers only; false if there was none.
bool rename_identifier(std::string& text, const std::string& name, const std::string& replacement);

}  // namespace kf
