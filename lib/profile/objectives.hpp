#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace kf {

/// What is known of one finalist. Less is better in each.
struct FinalistFigures {
  double time_us = 0;
  std::optional<double> energy_uj;
  std::optional<double> max_error;
};

/// Times this close count as equal.
constexpr double same_time_ratio = 1.01;
/// Energy repeats to about this, so a smaller saving is no reason to give up speed.
constexpr double same_energy_ratio = 1.02;

/// Those that no other matches in everything and beats in something, the fastest first. A measure that either
/// of two lacks does not count between them.
std::vector<std::size_t> pareto_front(const std::vector<FinalistFigures>& standings);

/// What `objective`, "energy" or "edp", minimizes. Empty without an energy.
std::optional<double> objective_cost(const FinalistFigures& standing, std::string_view objective);

/// Those that have an energy, the best by `objective` first. For "time", only those as fast as the fastest.
std::vector<std::size_t> rank_by_objective(const std::vector<FinalistFigures>& standings,
                                           std::string_view objective);

}  // namespace kf
