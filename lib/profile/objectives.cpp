#include "profile/objectives.hpp"

#include <algorithm>
#include <array>

namespace kf {
namespace {

bool dominates(const FinalistFigures& one, const FinalistFigures& other) {
  using Measure = std::optional<double>;
  bool is_better = false;
  for (const auto& [own, its] :
       std::array<std::pair<Measure, Measure>, 3>{{{one.time_us, other.time_us},
                                                   {one.energy_uj, other.energy_uj},
                                                   {one.max_error, other.max_error}}}) {
    if (!own && its) return false;
    if (!its) continue;
    if (*own > *its) return false;
    is_better |= *own < *its;
  }
  return is_better;
}

}  // namespace

std::vector<std::size_t> pareto_front(const std::vector<FinalistFigures>& standings) {
  std::vector<std::size_t> front;
  for (std::size_t index = 0; index < standings.size(); ++index) {
    if (std::ranges::none_of(
            standings, [&](const FinalistFigures& other) { return dominates(other, standings[index]); }))
      front.push_back(index);
  }
  std::ranges::stable_sort(front, {}, [&](std::size_t index) { return standings[index].time_us; });
  return front;
}

std::optional<double> objective_cost(const FinalistFigures& standing, std::string_view objective) {
  if (!standing.energy_uj) return std::nullopt;
  return *standing.energy_uj * (objective == "edp" ? standing.time_us : 1);
}

std::vector<std::size_t> rank_by_objective(const std::vector<FinalistFigures>& standings,
                                           std::string_view objective) {
  if (standings.empty()) return {};
  const FinalistFigures& fastest = *std::ranges::min_element(standings, {}, &FinalistFigures::time_us);
  // Without its energy, nothing shows that another kernel would save any.
  if (!fastest.energy_uj) return {};
  std::vector<std::size_t> ranked;
  for (std::size_t index = 0; index < standings.size(); ++index) {
    const FinalistFigures& each = standings[index];
    if (each.energy_uj && (objective != "time" || each.time_us <= same_time_ratio * fastest.time_us))
      ranked.push_back(index);
  }
  std::ranges::stable_sort(ranked, {}, [&](std::size_t index) {
    const bool gives_up_speed = standings[index].time_us > same_time_ratio * fastest.time_us;
    return *objective_cost(standings[index], objective) * (gives_up_speed ? same_energy_ratio : 1);
  });
  return ranked;
}

}  // namespace kf
