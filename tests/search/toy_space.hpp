#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "kf/search_strategy.hpp"

namespace kf::test {

using Numbers = std::vector<std::int64_t>;

/// Integer knobs, a rule for which points are valid, and a formula in place of a device.
class ToySpace final : public Space {
 public:
  using Rule = std::function<bool(const Numbers&)>;
  using Formula = std::function<std::optional<double>(const Numbers&)>;

  /// Strings reach the rule and the formula as their index.
  ToySpace(std::vector<Knob> knobs, Formula formula, Rule rule = {});

  const std::vector<Knob>& knobs() const override { return knobs_; }
  bool is_valid(const Point& point) const override { return !rule_ || rule_(numbers(point)); }
  std::optional<Point> sample(Random& random) const override;
  std::optional<Point> next(const std::optional<Point>& previous) const override;
  SpaceSize size() const override;

  Numbers numbers(const Point& point) const;
  Observation measure(const Point& point) const { return {point, formula_(numbers(point))}; }
  Prior as_prior(const std::vector<Observation>& trials, Sizes sizes = {}) const;

 private:
  std::vector<Knob> knobs_;
  Formula formula_;
  Rule rule_;
};

Knob toy_knob(std::string name, const Numbers& values);
/// `count` knobs that each run from 0 to `values` - 1.
std::vector<Knob> counting_knobs(std::size_t count, std::int64_t values);
/// A matrix product whose best tiles depend on M, N and K through waves, padding and split-K.
ToySpace toy_gemm(const Sizes& sizes);

struct ToyRun {
  std::vector<Observation> trials;  ///< In the order proposed.
  std::string memory;

  double best_us() const;
};

/// Searches `problem.space`, a ToySpace, for `evaluations` trials (0: the problem's budget), with `in_flight`
/// of them running at once and finishing out of order.
ToyRun run_toy(std::string_view strategy, const SearchProblem& problem, std::size_t in_flight = 1,
               std::size_t evaluations = 0);

}  // namespace kf::test
