#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kf/search_strategy.hpp"

namespace kf {

/// The names that `--strategy` takes; the first is the default.
std::vector<std::string> strategy_names();
/// An empty name gives the default. Throws bad_input, with the known names, for an unknown one.
std::unique_ptr<SearchStrategy> make_strategy(std::string_view name);

}  // namespace kf
