#include "profile/energy.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "profile/objectives.hpp"

namespace kf {
namespace {

using Indices = std::vector<std::size_t>;

TEST_CASE("energy is taken between the counter's ticks, and a disturbed window does not move it") {
  // 400 W, with a burst of 60 J; a run each 50 us, noted at moments that have nothing to do with the ticks.
  std::vector<RunningTotal> ticks;
  std::vector<RunningTotal> runs;
  ticks.reserve(30);
  for (int tick = 0; tick < 30; ++tick) ticks.push_back({0.1 * tick, (40.0 * tick) + (tick > 12 ? 60 : 0)});
  for (int batch = 14; batch < 70; ++batch) runs.push_back({0.037 * batch, 740.0 * batch});
  const EnergyUse use = estimate_energy(ticks, runs, 100);
  CHECK(use.period_us == Catch::Approx(50));
  CHECK(use.total_uj == Catch::Approx(400 * 50));
  CHECK(use.above_idle_uj == Catch::Approx(300 * 50));
  CHECK(use.spread > 0.3);

  CHECK_THROWS_WITH(estimate_energy(ticks, runs, 450), Catch::Matchers::ContainsSubstring("no more power"));
  ticks.resize(9);
  CHECK_THROWS_WITH(estimate_energy(ticks, runs, 100), Catch::Matchers::ContainsSubstring("too few"));
}

TEST_CASE("ticks that are seen late, or missed, are put back on the counter's beat") {
  std::vector<RunningTotal> ticks;
  for (int tick = 0; tick < 26; ++tick) {
    if (tick != 11)
      ticks.push_back({(0.1 * tick) + (tick % 4 == 0 ? 0.014 : 0) + (tick == 15 ? 0.04 : 0), 40.0 * tick});
  }
  const EnergyUse use = estimate_energy(ticks, {{0.45, 0}, {2.55, 42000}}, 100);
  CHECK(use.power_w == Catch::Approx(400).epsilon(0.002));
  CHECK(use.spread < 0.002);
}

TEST_CASE("each objective prefers its own finalist") {
  const std::vector<FinalistFigures> standings{{100, 1000}, {100.9, 995}, {110, 850}, {140, 800}, {105, {}}};
  CHECK(rank_by_objective(standings, "time") == Indices{1, 0});
  CHECK(rank_by_objective(standings, "edp") == Indices{2, 0, 1, 3});
  CHECK(rank_by_objective(standings, "energy") == Indices{3, 2, 1, 0});
}

TEST_CASE("speed is not given up for a saving within the noise, or for one that cannot be shown") {
  CHECK(rank_by_objective({{100, 1000}, {120, 990}}, "energy") == Indices{0, 1});
  CHECK(rank_by_objective({{100, {}}, {120, 500}}, "energy").empty());
}

TEST_CASE("the Pareto front keeps whatever is best at some trade-off") {
  CHECK(pareto_front({{30, 9, 0.0}, {10, 5, 1e-3}, {20, 4, 1e-3}, {25, 6, 1e-3}, {10, 5, 1e-2}}) ==
        Indices{1, 2, 0});
  CHECK(pareto_front({{10, {}, 1e-3}, {20, {}, 1e-3}, {30, {}, 1e-6}}) == Indices{0, 2});
  CHECK(pareto_front({{10, {}, 1e-3}, {20, 4, 1e-3}, {30, 5, {}}}) == Indices{0, 1});
}

}  // namespace
}  // namespace kf
