#include "evaluate/cases.hpp"

#include <catch2/catch_test_macros.hpp>
#include <set>

namespace kf {
namespace {

Task matrix_task(const std::string& extra) {
  return parse_task(R"({"source": "", "language": "cuda", "shapes": [{"M": 512, "N": 512}],
                        "args": [{"name": "x", "type": "f32", "shape": ["M", "N"]},
                                 {"name": "y", "type": "f32", "shape": ["M", "N"], "access": "out"}], )" +
                        extra + "}",
                    "/", "task");
}

std::vector<Case> winner_cases_of(const Task& task, std::int64_t giant_bytes = 0) {
  return plan_cases({.task = task,
                     .shape = task.shapes[0],
                     .accepts = [&](const Sizes& sizes) { return allows_sizes(task, sizes); },
                     .depth = Depth::winner,
                     .seed = 3,
                     .giant_bytes = giant_bytes});
}

std::set<std::int64_t> values_of(const std::vector<Case>& cases, const std::string& name) {
  std::set<std::int64_t> values;
  for (const Case& each : cases) values.insert(each.sizes.at(name));
  return values;
}

TEST_CASE("each size meets its bounds, primes and the neighbours of 32") {
  const std::vector<Case> cases =
      winner_cases_of(matrix_task(R"("vary": {"M": [1, 9000], "N": [1, 70000]})"));
  for (const auto& [name, high] : Sizes{{"M", 9000}, {"N", 70000}}) {
    CHECK(std::ranges::includes(values_of(cases, name), std::set<std::int64_t>{1, 31, 33, 1031, high}));
    CHECK(*values_of(cases, name).rbegin() == high);
  }
}

TEST_CASE("sizes obey assume, even where it ties them together") {
  for (const std::string rule : {"N % 48 == 32 and M % 256 == 0", "M == N", "M <= N and N % 4 == 0"}) {
    const Task task = matrix_task(R"("vary": {"M": [1, 4096], "N": [1, 4096]}, "assume": [")" + rule + "\"]");
    const std::vector<Case> cases = winner_cases_of(task);
    CHECK(std::ranges::all_of(cases, [&](const Case& each) { return allows_sizes(task, each.sizes); }));
    CHECK(values_of(cases, "N").size() >= 5);
  }
}

TEST_CASE("without vary there are still twenty cases, with every distribution and distinct seeds") {
  const std::vector<Case> cases = winner_cases_of(matrix_task(R"("name": "fixed")"));
  std::set<std::uint64_t> seeds;
  std::set<Distribution> distributions;
  for (const Case& each : cases) {
    seeds.insert(each.seed);
    distributions.insert(each.distribution);
  }
  CHECK(seeds.size() >= 20);
  CHECK(distributions.size() == 10);
  CHECK(values_of(cases, "M") == std::set<std::int64_t>{512});
}

TEST_CASE("a case passes 2^31 elements only where vary and memory allow") {
  const Task task = matrix_task(R"("vary": {"M": [1, 65536], "N": [1, 262144]})");
  const auto is_giant = [](const Case& each) {
    return each.sizes.at("M") * each.sizes.at("N") > std::int64_t{1} << 31;
  };
  CHECK(std::ranges::count_if(winner_cases_of(task, std::int64_t{60} << 30), is_giant) == 1);
  CHECK(std::ranges::count_if(winner_cases_of(task, std::int64_t{8} << 30), is_giant) == 0);
}

}  // namespace
}  // namespace kf
