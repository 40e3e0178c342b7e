#include "search/tune/forecast.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>

#include "search/strategies.hpp"
#include "search/toy_space.hpp"

namespace kf::test {
namespace {

/// The cost model knows TILE alone, and is 25% too fond of 64. PREFETCH helps, and UNROLL does harm.
ToySpace misjudged_space(ToySpace::Rule rule = {}) {
  return {{toy_knob("TILE", {32, 64, 128}), toy_knob("PREFETCH", {0, 1}), toy_knob("UNROLL", {1, 2})},
          [](const Numbers& knobs) {
            const double tile_us = knobs[0] == 32 ? 10.5 : (knobs[0] == 64 ? 12.5 : 14);
            return std::optional(tile_us * (knobs[1] == 1 ? 0.96 : 1) * (knobs[2] == 2 ? 1.05 : 1));
          },
          std::move(rule)};
}

std::vector<Estimate> tile_estimates() {
  const auto tile = [](std::int64_t size) { return KnobValues{{"TILE", size}}; };
  return {{tile(64), 10}, {tile(32), 10.5}, {tile(128), 14}, {tile(7), 1}};
}

Precedent searched_precedent(std::int64_t size) {
  const ToySpace space = misjudged_space();
  return {space.as_prior(run_toy("exhaustive", {.space = &space, .budget = 12}).trials, {{"N", size}}),
          tile_estimates()};
}

}  // namespace

TEST_CASE("without precedents, a forecast is the cost model's valid estimates") {
  const ToySpace space = misjudged_space([](const Numbers& knobs) { return knobs[0] != 128; });
  const std::vector<Forecast> forecasts = forecast(space, {{"N", 1024}}, tile_estimates(), {});
  REQUIRE(forecasts.size() == 2);
  CHECK(space.numbers(forecasts[0].point) == Numbers{64, 0, 1});
  CHECK(forecasts[0].time_us == 10);
}

TEST_CASE("precedents correct the cost model and set the knobs that it leaves out") {
  const std::vector<Precedent> precedents{searched_precedent(512), searched_precedent(2048)};
  const ToySpace space = misjudged_space();
  const Forecast best = forecast(space, {{"N", 1024}}, tile_estimates(), precedents).at(0);
  CHECK(space.numbers(best.point) == Numbers{32, 1, 1});
  for (const Forecast& each : forecast(space, {{"N", 1024}}, tile_estimates(), precedents)) {
    if (space.numbers(each.point) == Numbers{64, 0, 1})
      CHECK(std::abs(each.time_us - 12.5) < std::abs(each.time_us - 10));
  }

  const ToySpace narrowed = misjudged_space([](const Numbers& knobs) { return knobs[1] == 0; });
  CHECK(narrowed.numbers(forecast(narrowed, {{"N", 1024}}, tile_estimates(), precedents).at(0).point) ==
        Numbers{32, 0, 1});
}

TEST_CASE("a suggestion that has only ever failed does not go first") {
  const ToySpace space = misjudged_space();
  const Precedent failed{space.as_prior({{{1, 0, 0}, std::nullopt}}, {{"N", 512}}), tile_estimates()};
  CHECK(space.numbers(forecast(space, {{"N", 1024}}, tile_estimates(), {failed}).at(0).point) ==
        Numbers{32, 0, 1});
}

TEST_CASE("a search that starts from informed points refines them before it explores") {
  const ToySpace space(counting_knobs(8, 9), [](const Numbers& knobs) {
    double time_us = 1;
    for (const std::int64_t knob : knobs) time_us += 0.1 * static_cast<double>(std::abs(knob - 4));
    return std::optional(time_us);
  });
  const auto strategy = make_strategy(GENERATE("hybrid", "rl"));
  strategy->start({.space = &space, .budget = 60, .is_informed = true});
  strategy->tell(space.measure({4, 4, 3, 4, 4, 4, 5, 4}));
  double best_us = 2;
  for (int trial = 0; trial < 40 && best_us > 1; ++trial) {
    const Observation result = space.measure(strategy->ask(1).at(0).point);
    CHECK(result.time_us < 1.35);
    best_us = std::min(best_us, *result.time_us);
    strategy->tell(result);
  }
  CHECK(best_us == 1);
}

}  // namespace kf::test
