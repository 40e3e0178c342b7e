#pragma once

#include <optional>
#include <string>

#include "runtime/export/bundle.hpp"

namespace kf {

/// The C function `kf_route_<index>`, which works out one route's launches for a call and queues them.
std::string write_route(const Bundle& bundle, std::size_t index);

/// Empty if every formula of the recipe can be written as C.
std::optional<std::string> why_not_in_c(const Recipe& recipe);

/// Where a unit's kernels, and after them its constants, begin among those of all units.
std::size_t first_symbol_of(const Bundle& bundle, std::size_t unit);

}  // namespace kf
