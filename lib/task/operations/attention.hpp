#pragma once

#include <string>

#include "base/json.hpp"

namespace kf {

/// The `//kf let` lines that give an attention kernel CAUSAL and SCALE. `operation` has been validated.
std::string attention_directives(const Json& operation);

}  // namespace kf
