// What every strategy promises, whatever the space and the budget.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <limits>
#include <set>

#include "search/strategies.hpp"
#include "search/toy_space.hpp"

namespace kf::test {
namespace {

std::optional<double> bowl(const Numbers& knobs) {
  double time_us = 10;
  for (const std::int64_t knob : knobs) time_us += static_cast<double>((knob - 2) * (knob - 2));
  return time_us;
}

/// The distinct valid points among the trials.
std::size_t count_sound(const ToyRun& run, const Space& space) {
  std::set<Point> points;
  for (const Observation& trial : run.trials) {
    if (space.is_valid(trial.point)) points.insert(trial.point);
  }
  return points.size();
}

void check_trials(const std::string& strategy, const SearchProblem& problem, std::size_t in_flight,
                  std::size_t evaluations, std::size_t expected) {
  CAPTURE(strategy, problem.budget, in_flight);
  const ToyRun run = run_toy(strategy, problem, in_flight, evaluations);
  CHECK(run.trials.size() == expected);
  CHECK(count_sound(run, *problem.space) == expected);
}

}  // namespace

TEST_CASE("every strategy tries each point of a small space once, and then stops") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  const std::vector<Knob> mixed = {
      {"TYPE", {"float", "half", "int"}}, {"SCALE", {0.5, -1.0}}, toy_knob("ONLY", {7})};
  const std::vector<std::pair<ToySpace, std::size_t>> cases = {
      {{{}, bowl}, 1},
      {{counting_knobs(3, 1), bowl}, 1},
      {{counting_knobs(1, 2), bowl}, 2},
      {{mixed, bowl}, 6},
      {{counting_knobs(2, 3), bowl, [](const Numbers&) { return false; }}, 0},
      {{counting_knobs(2, 8), bowl, [](const Numbers& knobs) { return knobs[0] <= knobs[1]; }}, 36},
      // No point has a neighbour, and sampling mostly gives up.
      {{counting_knobs(4, 9), bowl, [](const Numbers& knobs) { return knobs == Numbers(4, knobs[0]); }}, 9},
      {{counting_knobs(2, 5), [](const Numbers&) { return std::nullopt; }}, 25},
      {{counting_knobs(2, 5), [](const Numbers&) { return 3.0; }}, 25}};
  for (const auto& [space, points] : cases) {
    check_trials(strategy, {.space = &space, .budget = 1000}, 1, 1000, points);
    check_trials(strategy, {.space = &space, .budget = 0}, 24, 1000, points);
  }
}

TEST_CASE("every strategy works with a budget below its first sample, and past the budget it was told") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  const ToySpace space(counting_knobs(4, 5), bowl);
  for (const std::size_t budget : {1, 2, 3}) {
    check_trials(strategy, {.space = &space, .budget = budget}, 1, budget, budget);
  }
  check_trials(strategy, {.space = &space, .budget = 2}, 4, 20, 20);
}

TEST_CASE("every strategy searches spaces that cannot be listed") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  const auto rule = [](const Numbers& knobs) { return (knobs[0] + knobs[1]) % 3 == 0; };
  for (const auto& knobs : {counting_knobs(11, 10), counting_knobs(3, 5000)}) {
    const ToySpace space(knobs, bowl, rule);
    check_trials(strategy, {.space = &space, .budget = 30}, 8, 30, 30);
  }
}

TEST_CASE("every strategy goes on when nine trials in ten fail") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  const ToySpace space(counting_knobs(3, 10), [](const Numbers& knobs) {
    return (knobs[0] + 3 * knobs[1] + 7 * knobs[2]) % 10 == 0 ? bowl(knobs) : std::nullopt;
  });
  check_trials(strategy, {.space = &space, .budget = 60}, 3, 60, 60);
}

TEST_CASE("no strategy proposes what was reserved or told") {
  const auto strategy = make_strategy(GENERATE(from_range(strategy_names())));
  CAPTURE(strategy->name());
  const ToySpace space(counting_knobs(2, 4), bowl);
  strategy->start({.space = &space, .budget = 16});
  strategy->tell({{2, 2}, 1.0});
  strategy->tell({{2, 2}, std::nullopt});
  strategy->tell({{1, 2}, std::numeric_limits<double>::quiet_NaN()});
  strategy->tell({{2, 1}, 0.0});
  strategy->tell({{3, 3}, 1e300});
  strategy->reserve({0, 0});
  strategy->reserve({3, 3});
  CHECK(strategy->ask(0).empty());

  std::set<Point> points = {{2, 2}, {1, 2}, {2, 1}, {3, 3}, {0, 0}};
  for (const Proposal& proposal : strategy->ask(100)) CHECK(points.insert(proposal.point).second);
  CHECK(points.size() == 16);
  CHECK(strategy->ask(1).empty());
  CHECK_THROWS_WITH(strategy->tell({{4, 0}, 1.0}), Catch::Matchers::ContainsSubstring("another space"));
}

TEST_CASE("every strategy copes with useless priors and damaged memory") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  const ToySpace space(counting_knobs(2, 4), bowl, [](const Numbers& knobs) { return knobs[0] != 3; });
  const std::vector<Prior> priors = {{},
                                     {.samples = {{{{"OTHER", 1}}, 1.0}}},
                                     {.samples = {{{{"K0", "text"}}, 1.0}}},
                                     {.samples = {{{{"K0", 1}}, std::nullopt}}},
                                     {.sizes = {{"M", 0}}, .samples = {{{{"K0", 99}, {"K1", 0.4}}, 1.0}}}};
  for (const char* memory :
       {"\xff{", "[]", R"({"policy": 2})", R"({"policy": 1, "centres": [{"shape": {}}]})"}) {
    check_trials(strategy, {.space = &space, .budget = 20, .priors = priors, .memory = memory}, 2, 20, 12);
  }
}

TEST_CASE("a seed fixes the order of trials") {
  const std::string strategy = GENERATE(from_range(strategy_names()));
  CAPTURE(strategy);
  const ToySpace space(counting_knobs(4, 6), bowl);
  const auto points_for = [&](std::uint64_t seed) {
    std::vector<Point> points;
    for (const Observation& trial :
         run_toy(strategy, {.space = &space, .seed = seed, .budget = 24}, 3).trials) {
      points.push_back(trial.point);
    }
    return points;
  };
  const std::vector<Point> first = points_for(1);
  CHECK(points_for(1) == first);
  CHECK((points_for(2) == first) == (strategy == "exhaustive"));
}

TEST_CASE("strategies are found by name") {
  CHECK(make_strategy("")->name() == "hybrid");
  for (const std::string& name : strategy_names()) CHECK(make_strategy(name)->name() == name);
  CHECK_THROWS_WITH(make_strategy("bayse"), Catch::Matchers::ContainsSubstring("\"bayes\""));
}

}  // namespace kf::test
