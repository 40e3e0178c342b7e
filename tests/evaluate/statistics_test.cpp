#include "evaluate/statistics.hpp"

#include <catch2/catch_test_macros.hpp>
#include <numeric>
#include <random>

namespace kf {
namespace {

TEST_CASE("the bound is the order statistic that the sign test's table gives") {
  for (const auto& [pairs, rank] : {std::pair{6, 0}, {7, 1}, {11, 2}, {30, 9}, {40, 13}}) {
    std::vector<double> baseline(pairs);
    std::iota(baseline.rbegin(), baseline.rend(), 1);
    CHECK(speedup_lower_bound(baseline, std::vector<double>(pairs, 1)) == rank);
  }
}

TEST_CASE("equal kernels under heavy noise seldom get a bound above 1") {
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> noise(0, 0.5);
  int above = 0;
  for (int experiment = 0; experiment < 2000; ++experiment) {
    std::vector<double> one(40);
    std::vector<double> other(40);
    for (double& time : one) time = noise(random);
    for (double& time : other) time = noise(random);
    if (speedup_lower_bound(one, other) > 1) ++above;
  }
  CHECK(above <= 30);
}

TEST_CASE("the median of an even count lies between the middle two") {
  CHECK(median({4, 1, 2, 9}) == 3);
}

}  // namespace
}  // namespace kf
