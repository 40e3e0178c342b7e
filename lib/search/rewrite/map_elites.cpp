#include <algorithm>
#include <cmath>

#include "search/rewrite/gradients.hpp"
#include "search/rewrite/islands.hpp"
#include "search/rewrite/strategy.hpp"
#include "search/tune/chance.hpp"

namespace kf {
namespace {

constexpr double crossover_share = 0.15;

template <typename Weigh>
const Rewrite* draw_from(const Population& population, Random& random, const Weigh& weigh) {
  std::vector<double> weights;
  weights.reserve(population.size());
  for (const Rewrite* each : population) weights.push_back(weigh(*each));
  return population[draw_weighted(weights, random)];
}

const Rewrite* draw_elite(const Population& population, const TransitionGradients& gradients,
                          Random& random) {
  const double best_us = (*std::ranges::min_element(population, {}, &Rewrite::time_us))->time_us;
  return draw_from(elites_of(population), random, [&](const Rewrite& elite) {
    return std::pow(best_us / elite.time_us, 6) * (0.7 + 0.6 * gradients.promise(elite.cell)) /
           static_cast<double>(1 + elite.fruitless_children());
  });
}

/// Speed has no say here, so that a slower kernel can be a stepping stone even if it is no cell's best.
const Rewrite* draw_neglected(const Population& population, Random& random) {
  return draw_from(population, random, [](const Rewrite& each) {
    return std::pow(static_cast<double>(1 + each.children.size()), -2);
  });
}

const Rewrite* draw_parent(const Lineage& lineage, const Population& island,
                           const TransitionGradients& gradients, Random& random) {
  // The longer the best kernel yields nothing, the more turns go to the others.
  const auto stall = static_cast<double>(lineage.fastest()->fruitless_children());
  if (draw_fraction(random) >= std::min(0.1 + 0.15 * stall, 0.7))
    return draw_elite(island, gradients, random);
  return draw_neglected(draw_fraction(random) < 0.5 ? island : lineage.working(), random);
}

/// An answer of any island that is neither the parent's ancestor nor its descendant.
const Rewrite* draw_partner(const Lineage& lineage, const Rewrite& parent,
                            const TransitionGradients& gradients, Random& random) {
  const auto descends = [](const Rewrite* each, const Rewrite* ancestor) {
    while (each != nullptr && each != ancestor) each = each->plan.parent;
    return each != nullptr;
  };
  Population strangers = lineage.working();
  std::erase_if(strangers,
                [&](const Rewrite* each) { return descends(each, &parent) || descends(&parent, each); });
  return strangers.empty() ? nullptr : draw_elite(strangers, gradients, random);
}

/// Without a clear gradient, a kernel's children take the axes in turn, so that questions asked together
/// differ.
Cell choose_hints(const Rewrite& parent, Step step, const TransitionGradients& gradients) {
  Cell hints = gradients.hints(parent.cell);
  if (hints != Cell{} || step != Step::rewrite) return hints;
  const std::size_t axis = parent.children.size() % hints.size();
  hints.at(axis) = parent.cell.at(axis) + 1 < axis_levels ? 1 : -1;
  return hints;
}

RewritePlan plan_on_island(const Lineage& lineage, int island, Random& random) {
  if (lineage.fastest() == nullptr) return plan_first_kernel(lineage);
  for (const Rewrite& each : lineage.all()) {
    if (each.plan.island == island && awaits_repair(each)) return {.step = Step::repair, .parent = &each};
  }
  Population population = populate_islands(lineage).at(island);
  if (population.empty()) population = lineage.working();
  const TransitionGradients gradients(lineage);
  const Rewrite* parent = draw_parent(lineage, population, gradients, random);
  if (draw_fraction(random) < crossover_share) {
    if (const Rewrite* partner = draw_partner(lineage, *parent, gradients, random))
      return {.step = Step::crossover, .parent = parent, .partner = partner};
  }
  const Step step = draw_mutation(*parent, random);
  return {.step = step, .parent = parent, .hints = choose_hints(*parent, step, gradients)};
}

}  // namespace

RewritePlan plan_map_elites(const Lineage& lineage, Random& random) {
  const int island = next_island(lineage);
  RewritePlan plan = plan_on_island(lineage, island, random);
  plan.island = island;
  return plan;
}

}  // namespace kf
