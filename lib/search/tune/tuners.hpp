#pragma once

#include <memory>

#include "kf/search_strategy.hpp"

namespace kf {

std::unique_ptr<SearchStrategy> make_exhaustive_tuner();
std::unique_ptr<SearchStrategy> make_random_tuner();

}  // namespace kf
