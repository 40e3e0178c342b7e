#pragma once

#include <string>

#include "text.hpp"

namespace kf::cli {

/// What the model did and spent, and which answers are awaited. Empty for a run without a model.
std::string summarize_rewriting(const Json& result);

}  // namespace kf::cli
