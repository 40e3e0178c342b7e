#include "search/rewrite/gradients.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

constexpr double decay_per_answer = 0.98;
constexpr double least_hint = 0.2;

double length_of(const TransitionGradients::Vector& vector) {
  return std::hypot(vector[0], vector[1], vector[2]);
}

}  // namespace

TransitionGradients::TransitionGradients(const Lineage& lineage) {
  auto age = static_cast<double>(lineage.all().size());
  for (const Rewrite& child : lineage.all()) {
    --age;
    if (!child.works()) continue;
    const double fitness = lineage.fitness(child);
    const auto [best, is_new_cell] = best_fitness_.try_emplace(child.cell, fitness);
    best->second = std::max(best->second, fitness);
    const Rewrite* parent = child.working_ancestor();
    if (parent == nullptr) continue;
    const double gain = std::clamp(fitness - lineage.fitness(*parent), -1.0, 1.0);
    // A new cell is worth a small loss, but not a large one.
    const bool is_success = child.is_gain() || (is_new_cell && gain > -0.1);
    moves_[parent->cell].push_back({child.cell, gain, is_success, std::pow(decay_per_answer, age)});
  }
}

TransitionGradients::Vector TransitionGradients::pull_of_weak_cells(const Cell& from) const {
  double top = 0;
  for (const auto& [cell, fitness] : best_fitness_) top = std::max(top, fitness);
  Vector pull{};
  for (int index = 0; index < axis_levels * axis_levels * axis_levels; ++index) {
    const Cell cell{index % axis_levels, index / axis_levels % axis_levels,
                    index / axis_levels / axis_levels};
    const int distance =
        std::abs(cell[0] - from[0]) + std::abs(cell[1] - from[1]) + std::abs(cell[2] - from[2]);
    if (distance == 0) continue;
    const auto held = best_fitness_.find(cell);
    const double room = held == best_fitness_.end() ? 1 : std::min(top - held->second, 1.0) / 2;
    for (std::size_t axis = 0; axis < pull.size(); ++axis)
      pull[axis] += room * (cell[axis] - from[axis]) / (distance * distance);
  }
  const double length = length_of(pull);
  for (double& part : pull) part = length > 0 ? part / length : 0;
  return pull;
}

TransitionGradients::Vector TransitionGradients::at(const Cell& cell) const {
  Vector gradient = pull_of_weak_cells(cell);
  for (double& part : gradient) part *= 0.2;
  const auto known = moves_.find(cell);
  if (known == moves_.end()) return gradient;
  for (std::size_t axis = 0; axis < gradient.size(); ++axis) {
    double gain = 0;
    double weight = 0;
    // Down, then up. Each starts at even odds, so that one move is not taken for a rule.
    std::array<double, 2> tried{2, 2};
    std::array<double, 2> succeeded{1, 1};
    for (const Move& move : known->second) {
      if (move.to[axis] == cell[axis]) continue;
      const bool is_up = move.to[axis] > cell[axis];
      gain += move.weight * (is_up ? move.gain : -move.gain);
      weight += move.weight;
      ++tried.at(is_up ? 1 : 0);
      if (move.is_success) ++succeeded.at(is_up ? 1 : 0);
    }
    if (weight > 0) gradient[axis] += 0.4 * gain / weight;
    gradient[axis] += 0.4 * (succeeded[1] / tried[1] - succeeded[0] / tried[0]);
  }
  return gradient;
}

Cell TransitionGradients::hints(const Cell& cell) const {
  const Vector gradient = at(cell);
  Cell signs{};
  for (std::size_t axis = 0; axis < signs.size(); ++axis) {
    if (gradient[axis] >= least_hint && cell[axis] + 1 < axis_levels) signs[axis] = 1;
    if (gradient[axis] <= -least_hint && cell[axis] > 0) signs[axis] = -1;
  }
  return signs;
}

double TransitionGradients::promise(const Cell& cell) const {
  const auto known = moves_.find(cell);
  if (known == moves_.end()) return 0.5;
  const auto successes = static_cast<double>(std::ranges::count_if(known->second, &Move::is_success));
  return (successes / static_cast<double>(known->second.size()) + std::min(1.0, length_of(at(cell)))) / 2;
}

}  // namespace kf
