#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>

#include "search/rewrite/gradients.hpp"
#include "search/rewrite/islands.hpp"
#include "search/rewrite_fixture.hpp"

namespace kf::test {
namespace {

/// A kernel, and what a model makes of it. The model tries these in turn, and then repeats itself.
struct Place {
  std::string code;
  std::optional<double> time_us;
  std::vector<std::string> leads_to;
};

/// The quick gain is a dead end. The best kernel lies behind one that is slower than the start, and then
/// behind one that does not compile.
std::map<std::string, Place> deceptive_landscape(bool changes_cell) {
  const std::string tile = changes_cell ? "__shared__ float tile[64]; " : "";
  return {{"start", {"// at_start", 100, {"quick", "detour"}}},
          {"quick", {"int at_quick;", 70, {"polished"}}},
          {"polished", {"int at_polished;", 65, {"quick"}}},
          {"detour", {tile + "int at_detour;", 130, {"broken"}}},
          {"broken", {tile + "int at_broken;", std::nullopt, {"best"}}},
          {"best", {tile + "int at_best;", 20, {"quick"}}}};
}

/// Answers come `together` at a time, from the prompt alone.
bool finds_best(RewriteBench& bench, const std::map<std::string, Place>& landscape, int answers,
                int together) {
  std::map<std::string, std::size_t> visits;
  for (int asked = 0; asked < answers; asked += together) {
    std::vector<Exchange> open;
    open.reserve(together);
    for (int index = 0; index < together; ++index)
      open.push_back(bench.ask(bench.dialogue->next_question(1)));
    for (const Exchange& exchange : open) {
      const std::string shown = parent_part(exchange.question);
      const auto from = std::ranges::find_if(
          landscape, [&](const auto& each) { return shown.find("at_" + each.first) != std::string::npos; });
      REQUIRE(from != landscape.end());
      const std::vector<std::string>& ways = from->second.leads_to;
      const Place& to = landscape.at(ways[visits[from->first]++ % ways.size()]);
      bench.answer(exchange, whole_answer(kernel_with(to.code)), to.time_us);
    }
    if (bench.dialogue->lineage().fastest()->time_us == 20) return true;
  }
  return false;
}

Rewrite& add_working(Lineage& lineage, const Rewrite* parent, double time_us, Cell cell = {},
                     int island = 0) {
  Rewrite& added = lineage.add(
      std::to_string(lineage.all().size()),
      {.step = parent != nullptr ? Step::rewrite : Step::seed, .parent = parent, .island = island});
  added.standing = Standing::correct;
  added.time_us = time_us;
  added.cell = cell;
  return added;
}

}  // namespace

TEST_CASE("map-elites and mcts find a kernel that lies behind a slower one, and greedy search does not") {
  const std::string strategy = GENERATE("map-elites", "mcts", "greedy");
  const bool changes_cell = GENERATE(true, false);
  const int together = GENERATE(1, 4);
  RewriteBench bench(kernel_with("// at_start"));
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(strategy, changes_cell, together, seed);
    bench.begin(strategy, seed);
    CHECK(finds_best(bench, deceptive_landscape(changes_cell), 24, together) == (strategy != "greedy"));
  }
}

TEST_CASE("the exchanges alone restore a lineage, whatever the times are then") {
  RewriteBench bench;
  std::vector<std::string> sources;
  const auto edit_of = [](std::size_t turn) {
    return edit_answer("// start", "int v" + std::to_string(turn) + ";\n// start");
  };
  sources.reserve(8);
  for (std::size_t turn = 0; turn < 8; ++turn)
    sources.push_back(bench.answer(bench.ask(), edit_of(turn), 90.0 - 10 * static_cast<double>(turn)).source);
  REQUIRE(sources.back().size() > sources.front().size());
  const std::vector<Exchange> recorded = bench.exchanges;
  bench.begin("mcts", 5);
  for (std::size_t turn = 0; turn < recorded.size(); ++turn)
    CHECK(bench.answer(recorded[turn], edit_of(turn), 500).source == sources[turn]);
}

TEST_CASE("another seed starts a conversation of its own") {
  RewriteBench bench;
  const std::string first = bench.dialogue->conversation();
  bench.begin("mcts", 0);
  CHECK(bench.dialogue->conversation() == first);
  bench.begin("mcts", 1);
  CHECK(bench.dialogue->conversation() != first);
}

TEST_CASE("a kernel's cell follows its code, not its comments") {
  const auto cuda = [](const char* code) { return classify_kernel(code, Language::cuda); };
  CHECK(cuda("y[i] = x[i]; // __shared__ atomicAdd wgmma") == Cell{0, 0, 0});
  CHECK(cuda("float4 v; __syncthreads();") == Cell{1, 0, 1});
  CHECK(cuda("__shared__ float s[8]; __syncthreads();") == Cell{2, 0, 0});
  CHECK(cuda("float running_max; __shfl_xor_sync(m, v, 1);") == Cell{0, 2, 2});
  CHECK(cuda(R"(asm("cp.async.cg"); asm("wgmma.fence"); atomicAdd(p, 1);)") == Cell{3, 3, 3});
  CHECK(classify_kernel("__local float s[8]; sub_group_reduce_add(v);", Language::opencl) == Cell{2, 0, 2});
  CHECK(classify_kernel("__shared__ float s[8];", Language::opencl) == Cell{0, 0, 0});
}

TEST_CASE("hints point the way that moves have paid") {
  Lineage lineage;
  const Rewrite& start = add_working(lineage, nullptr, 100, {1, 1, 1});
  CHECK(TransitionGradients(lineage).hints(start.cell) == Cell{});
  add_working(lineage, &start, 40, {2, 1, 1});
  add_working(lineage, &start, 400, {1, 1, 3});
  const TransitionGradients gradients(lineage);
  CHECK(gradients.hints(start.cell) == Cell{1, 0, -1});
  Random random(1);
  int hinted = 0;
  for (int draw = 0; draw < 200; ++draw) {
    const RewritePlan plan = plan_map_elites(lineage, random);
    if (plan.parent == &start && plan.hints == Cell{1, 0, -1}) ++hinted;
  }
  CHECK(hinted > 50);
}

TEST_CASE("islands keep apart until their best migrate") {
  Lineage lineage;
  const Rewrite& start = add_working(lineage, nullptr, 100);
  const Rewrite& best = add_working(lineage, &start, 10, {}, 0);
  const Rewrite& second = add_working(lineage, &start, 20, {}, 0);
  for (const int island : {1, 2, 1}) add_working(lineage, &start, 50, {}, island);
  const auto lives_on = [&](const Rewrite& rewrite, int island) {
    return std::ranges::count(populate_islands(lineage).at(island), &rewrite);
  };
  CHECK(next_island(lineage) == 2);
  CHECK(lives_on(start, 2) == 1);
  CHECK(lives_on(best, 2) == 0);
  add_working(lineage, &start, 50, {}, 2);
  CHECK(lives_on(best, 2) == 1);
  CHECK(lives_on(second, 2) == 0);
  CHECK(elites_of(populate_islands(lineage)[2]) == Population{&best});

  Random random(1);
  std::map<Step, int> steps;
  for (int draw = 0; draw < 200; ++draw) {
    const RewritePlan plan = plan_map_elites(lineage, random);
    ++steps[plan.step];
    if (plan.step == Step::crossover) CHECK((plan.partner != plan.parent && plan.partner != &start));
  }
  CHECK(steps[Step::edit] > steps[Step::rewrite]);
  CHECK(steps[Step::rewrite] > steps[Step::crossover]);
  CHECK(steps[Step::crossover] > 0);
}

TEST_CASE("mcts widens slowly, and closes a branch that repairs do not mend") {
  RewriteBench bench;
  bench.begin("mcts");
  for (int turn = 0; turn < 30; ++turn) {
    bench.answer(bench.ask(bench.dialogue->next_question(1)),
                 whole_answer(kernel_with("oops" + std::to_string(turn) + ";")), std::nullopt);
    if (turn == 3) CHECK(bench.dialogue->lineage().all().front().children.size() == 2);
  }
  int longest_line = 0;
  for (const Rewrite& each : bench.dialogue->lineage().all())
    longest_line = std::max(longest_line, each.repairs());
  CHECK(longest_line == 3);
}

}  // namespace kf::test
