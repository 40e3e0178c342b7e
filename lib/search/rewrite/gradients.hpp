#pragma once

#include <array>
#include <map>
#include <vector>

#include "search/rewrite/lineage.hpp"

namespace kf {

/// What the moves between cells have yielded so far, and so which way to go from each.
class TransitionGradients {
 public:
  using Vector = std::array<double, axis_names.size()>;

  explicit TransitionGradients(const Lineage& lineage);

  /// Blends the gains of moves from this cell, their rate of success, and the pull of empty or weak cells.
  Vector at(const Cell& cell) const;
  /// The signs of the gradient's clear components that lead to a level that exists.
  Cell hints(const Cell& cell) const;
  /// How much a cell deserves to be built on, from 0 to 1; a half without history.
  double promise(const Cell& cell) const;

 private:
  struct Move {
    Cell to;
    double gain;
    bool is_success;
    double weight;  ///< Falls with the number of answers since, so that a replay sees the same.
  };

  Vector pull_of_weak_cells(const Cell& from) const;

  std::map<Cell, std::vector<Move>> moves_;
  std::map<Cell, double> best_fitness_;
};

}  // namespace kf
