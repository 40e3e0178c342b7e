// What sets the strategies apart from random search.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <set>

#include "base/json.hpp"
#include "search/strategies.hpp"
#include "search/toy_space.hpp"

namespace kf::test {
namespace {

/// The optimum, 1, has every knob at `centre`.
ToySpace::Formula valley_at(std::int64_t centre) {
  return [centre](const Numbers& knobs) {
    double time_us = 1;
    for (const std::int64_t knob : knobs) time_us += 0.1 * static_cast<double>(std::abs(knob - centre));
    return std::optional(time_us);
  };
}

double mean_best_us(std::string_view strategy, SearchProblem problem, std::size_t in_flight = 1) {
  constexpr int seeds = 4;
  double sum = 0;
  for (problem.seed = 0; problem.seed < seeds; ++problem.seed) {
    sum += run_toy(strategy, problem, in_flight).best_us();
  }
  return sum / seeds;
}

Prior searched_prior(const ToySpace& space, Sizes sizes = {}) {
  return space.as_prior(run_toy("hybrid", {.space = &space, .seed = 99, .budget = 50}).trials,
                        std::move(sizes));
}

}  // namespace

TEST_CASE("a hypercube uses every value of every knob once") {
  const ToySpace space(counting_knobs(5, 12), valley_at(0));
  const ToyRun run = run_toy("lhs", {.space = &space, .budget = 12});
  for (std::size_t knob = 0; knob < 5; ++knob) {
    std::set<std::uint32_t> values;
    for (const Observation& trial : run.trials) values.insert(trial.point[knob]);
    CHECK(values.size() == 12);
  }
}

TEST_CASE("the strategies that learn beat random search, with values in any order") {
  const std::string strategy = GENERATE("hybrid", "bayes", "rl", "evolution", "local");
  CAPTURE(strategy);
  std::vector<Knob> knobs = counting_knobs(6, 8);
  for (Knob& knob : knobs) knob = toy_knob(knob.name, {5, 0, 7, 2, 4, 1, 6, 3});
  const ToySpace space(knobs, valley_at(1));
  const SearchProblem problem{.space = &space, .budget = 80};
  CHECK(mean_best_us(strategy, problem) - 1 < 0.7 * (mean_best_us("random", problem) - 1));
}

TEST_CASE("the default still learns with sixteen trials in flight") {
  const ToySpace space(counting_knobs(6, 8), valley_at(2));
  CHECK(mean_best_us("hybrid", {.space = &space, .budget = 80}, 16) < 1.15);
}

TEST_CASE("the surrogate keeps out of a region that fails, even where times fall towards it") {
  const ToySpace space(counting_knobs(5, 8), [](const Numbers& knobs) {
    return knobs[0] + knobs[1] > 4 ? std::nullopt : valley_at(4)(knobs);
  });
  const auto failures_of = [&](std::string_view strategy) {
    const ToyRun run = run_toy(strategy, {.space = &space, .budget = 80});
    return std::ranges::count(run.trials, std::optional<double>(), &Observation::time_us);
  };
  const std::string strategy = GENERATE("hybrid", "bayes");
  // The optimum lies on the border, so some trials must cross it.
  CHECK(3 * failures_of(strategy) < 2 * failures_of("random"));
}

TEST_CASE("a prior helps, though its knobs and values differ") {
  std::vector<Knob> earlier_knobs = counting_knobs(5, 7);
  earlier_knobs.push_back(toy_knob("GONE", {5, 6}));
  const ToySpace space(counting_knobs(6, 6), valley_at(5));
  const Prior prior = searched_prior(ToySpace(earlier_knobs, valley_at(6)));
  CHECK(mean_best_us("hybrid", {.space = &space, .budget = 10, .priors = {prior}}) <
        mean_best_us("hybrid", {.space = &space, .budget = 10}) - 0.2);
}

TEST_CASE("a prior that points the wrong way is given up") {
  const ToySpace space(counting_knobs(5, 8), valley_at(1));
  const Prior prior = searched_prior(ToySpace(space.knobs(), valley_at(6)));
  CHECK(mean_best_us("hybrid", {.space = &space, .budget = 50, .priors = {prior}}) < 1.1);
}

TEST_CASE("the nearest shape is heard first, and the measurements overrule it") {
  const ToySpace space(counting_knobs(5, 8), valley_at(1));
  const Prior near = searched_prior(ToySpace(space.knobs(), valley_at(6)), {{"M", 1024}});
  const Prior far = searched_prior(ToySpace(space.knobs(), valley_at(2)), {{"M", 64}});
  const ToyRun run =
      run_toy("hybrid", {.space = &space, .sizes = {{"M", 2048}}, .budget = 25, .priors = {far, near}});
  CHECK(run.trials.front().time_us > 3);
  CHECK(run.best_us() < 1.15);
}

TEST_CASE("transfer and the policy give a new shape a head start") {
  const std::string strategy = GENERATE("hybrid", "rl");
  CAPTURE(strategy);
  SearchProblem warm{.budget = 40};
  for (const std::int64_t rows : {16, 128, 1024, 8192}) {
    warm.sizes = {{"M", rows}, {"N", 4096}, {"K", 4096}};
    const ToySpace space = toy_gemm(warm.sizes);
    warm.space = &space;
    const ToyRun run = run_toy(strategy, warm);
    warm.memory = run.memory;
    warm.priors.push_back(space.as_prior(run.trials, warm.sizes));
  }
  warm.budget = 5;
  double log_gain = 0;
  for (const std::int64_t rows : {8, 120, 960, 4096}) {
    warm.sizes = {{"M", rows}, {"N", 4096}, {"K", 3072}};
    const ToySpace space = toy_gemm(warm.sizes);
    warm.space = &space;
    log_gain +=
        std::log(mean_best_us(strategy, {.space = &space, .budget = 5}) / mean_best_us(strategy, warm));
  }
  CHECK(std::exp(log_gain / 4) > 1.2);
}

TEST_CASE("policies that learn at the same time keep each other's shapes") {
  const ToySpace space(counting_knobs(3, 4), valley_at(1));
  const auto slow = make_strategy("rl");
  slow->start({.space = &space, .sizes = {{"M", 16}}});
  slow->tell(space.measure({1, 1, 1}));
  const std::string other = run_toy("rl", {.space = &space, .sizes = {{"M", 64}}, .budget = 4}).memory;
  CHECK(Json::parse(slow->merged_memory(other)).at("centres").size() == 2);
  CHECK(Json::parse(slow->merged_memory("damaged")).at("centres").size() == 1);
}

TEST_CASE("the policy's choice depends on the shape, and survives a change in the knobs' order") {
  std::string memory;
  for (const auto& [rows, centre] : {std::pair(16, 0), std::pair(8192, 3), std::pair(16, 0)}) {
    const ToySpace space(counting_knobs(3, 4), valley_at(centre));
    memory = run_toy("rl", {.space = &space, .sizes = {{"M", rows}}, .budget = 64, .memory = memory}).memory;
  }
  CHECK(Json::parse(memory).at("centres").size() == 2);

  std::vector<Knob> knobs = counting_knobs(3, 4);
  std::ranges::reverse(knobs);
  std::ranges::reverse(knobs.front().values);
  for (const auto& [rows, centre] : {std::pair(32, 0), std::pair(4096, 3)}) {
    const ToySpace space(knobs, valley_at(centre));
    CHECK(run_toy("rl", {.space = &space, .sizes = {{"M", rows}}, .budget = 1, .memory = memory}).best_us() ==
          1);
  }
}

}  // namespace kf::test
