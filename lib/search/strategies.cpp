#include "search/strategies.hpp"

#include <array>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "search/tune/tuners.hpp"

namespace kf {
namespace {

constexpr std::array factories = {make_hybrid_tuner,    make_bayes_tuner,     make_policy_tuner,
                                  make_evolution_tuner, make_local_tuner,     make_hypercube_tuner,
                                  make_random_tuner,    make_exhaustive_tuner};

}  // namespace

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  names.reserve(factories.size());
  for (const auto make : factories) names.emplace_back(make()->name());
  return names;
}

std::unique_ptr<SearchStrategy> make_strategy(std::string_view name) {
  for (const auto make : factories) {
    std::unique_ptr<SearchStrategy> strategy = make();
    if (name.empty() || strategy->name() == name) return strategy;
  }
  fail_input("unknown strategy \"{}\"{}", name, suggest(name, strategy_names()));
}

}  // namespace kf
