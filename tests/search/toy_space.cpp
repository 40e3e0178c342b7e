#include "search/toy_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "search/strategies.hpp"

namespace kf::test {
namespace {

constexpr double never_us = std::numeric_limits<double>::infinity();

}  // namespace

ToySpace::ToySpace(std::vector<Knob> knobs, Formula formula, Rule rule)
    : knobs_(std::move(knobs)), formula_(std::move(formula)), rule_(std::move(rule)) {}

std::optional<Point> ToySpace::sample(Random& random) const {
  Point point(knobs_.size());
  for (int attempt = 0; attempt < 200; ++attempt) {
    for (std::size_t knob = 0; knob < point.size(); ++knob)
      point[knob] = random() % knobs_[knob].values.size();
    if (is_valid(point)) return point;
  }
  return std::nullopt;
}

std::optional<Point> ToySpace::next(const std::optional<Point>& previous) const {
  Point point = previous.value_or(Point(knobs_.size()));
  if (!previous && is_valid(point)) return point;
  do {
    std::size_t knob = 0;
    while (knob < point.size() && ++point[knob] == knobs_[knob].values.size()) point[knob++] = 0;
    if (knob == point.size()) return std::nullopt;
  } while (!is_valid(point));
  return point;
}

SpaceSize ToySpace::size() const {
  SpaceSize size{.valid = 1, .is_estimate = static_cast<bool>(rule_)};
  for (const Knob& knob : knobs_) size.valid *= static_cast<double>(knob.values.size());
  return size;
}

Numbers ToySpace::numbers(const Point& point) const {
  Numbers values(knobs_.size());
  for (std::size_t knob = 0; knob < values.size(); ++knob) {
    const auto* number = std::get_if<std::int64_t>(&knobs_[knob].values.at(point.at(knob)));
    values[knob] = number != nullptr ? *number : point[knob];
  }
  return values;
}

Prior ToySpace::as_prior(const std::vector<Observation>& trials, Sizes sizes) const {
  Prior prior{.sizes = std::move(sizes)};
  for (const Observation& trial : trials) {
    KnobValues values;
    for (std::size_t index = 0; const Knob& knob : knobs_)
      values[knob.name] = knob.values[trial.point[index++]];
    prior.samples.push_back({values, trial.time_us});
  }
  return prior;
}

Knob toy_knob(std::string name, const Numbers& values) {
  return {std::move(name), {values.begin(), values.end()}};
}

std::vector<Knob> counting_knobs(std::size_t count, std::int64_t values) {
  Numbers numbers(values);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<Knob> knobs;
  while (knobs.size() < count) knobs.push_back(toy_knob("K" + std::to_string(knobs.size()), numbers));
  return knobs;
}

ToySpace toy_gemm(const Sizes& sizes) {
  const auto formula = [m = sizes.at("M"), n = sizes.at("N"), k = sizes.at("K")](const Numbers& numbers) {
    const std::vector<double> knobs(numbers.begin(), numbers.end());
    const double rows = knobs[0], columns = knobs[1], depth = knobs[2], stages = knobs[3], splits = knobs[4];
    const double registers = rows * columns / (32 * knobs[5]);
    if (registers > 200) return std::optional<double>();
    const double blocks = std::ceil(m / rows) * std::ceil(n / columns) * splits;
    const double math = rows * columns * depth / 3e6 * (1 + 6 / registers + 0.6 / knobs[5]);
    const double loads =
        (rows + columns) * depth / 4e4 * (1 + 0.15 * std::abs(std::log2(knobs[6] * 512 / n)) / 4);
    const double step = std::max(math, loads) + 0.25 / (stages * stages) + 0.01;
    const double block = (std::ceil(k / splits / depth) + stages / 2) * step + rows * columns / 3e4;
    const double reduction = splits > 1 ? 1 + splits * m * n / 1e6 : 0;
    return std::optional(2 + std::ceil(blocks / 132) * block + reduction);
  };
  return {
      {toy_knob("ROWS", {128, 16, 32, 64, 192, 256}), toy_knob("COLUMNS", {128, 16, 32, 64, 96, 192, 256}),
       toy_knob("DEPTH", {64, 32, 128}), toy_knob("STAGES", {3, 2, 4, 5, 6}),
       toy_knob("SPLITS", {1, 2, 4, 8}), toy_knob("WARPS", {4, 2, 8}), toy_knob("GROUP", {1, 4, 16})},
      formula,
      [](const Numbers& knobs) { return (knobs[0] + knobs[1]) * knobs[2] * knobs[3] * 2 <= 227 * 1024; }};
}

double ToyRun::best_us() const {
  double best = never_us;
  for (const Observation& trial : trials) best = std::min(best, trial.time_us.value_or(never_us));
  return best;
}

ToyRun run_toy(std::string_view strategy, const SearchProblem& problem, std::size_t in_flight,
               std::size_t evaluations) {
  const auto& space = dynamic_cast<const ToySpace&>(*problem.space);
  if (evaluations == 0) evaluations = problem.budget;
  const std::unique_ptr<SearchStrategy> search = make_strategy(strategy);
  search->start(problem);
  ToyRun run;
  std::vector<Observation> running;
  Random luck(problem.seed);
  while (true) {
    for (const Proposal& proposal :
         search->ask(std::min(in_flight - running.size(), evaluations - run.trials.size()))) {
      running.push_back(run.trials.emplace_back(space.measure(proposal.point)));
    }
    if (running.empty()) break;
    const auto finished = running.begin() + luck() % std::min<std::size_t>(running.size(), 4);
    search->tell(*finished);
    running.erase(finished);
  }
  run.memory = search->memory();
  return run;
}

}  // namespace kf::test
