#pragma once

#include <memory>

#include "kf/search_strategy.hpp"

namespace kf {

std::unique_ptr<SearchStrategy> make_hybrid_tuner();
std::unique_ptr<SearchStrategy> make_bayes_tuner();
std::unique_ptr<SearchStrategy> make_policy_tuner();
std::unique_ptr<SearchStrategy> make_evolution_tuner();
std::unique_ptr<SearchStrategy> make_local_tuner();
std::unique_ptr<SearchStrategy> make_hypercube_tuner();
std::unique_ptr<SearchStrategy> make_random_tuner();
std::unique_ptr<SearchStrategy> make_exhaustive_tuner();

}  // namespace kf
