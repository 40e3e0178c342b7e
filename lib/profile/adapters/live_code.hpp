#pragma once

#include "task/expression.hpp"
#include "task/source/scan.hpp"

namespace kf {

/// The macros of a text that stand for a whole number.
Bindings numeric_macros(std::string_view text);

/// Drops the tokens that an #if on such macros turns off. A condition that cannot be decided keeps every
/// branch.
void drop_dead_branches(ScannedSource& scanned, const Bindings& macros);

}  // namespace kf
