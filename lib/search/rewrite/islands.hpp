#pragma once

#include <array>
#include <vector>

#include "search/rewrite/lineage.hpp"

namespace kf {

constexpr int island_count = 3;

using Population = std::vector<const Rewrite*>;

/// The working kernels of each island: the seeds, those born there, and migrants.
std::array<Population, island_count> populate_islands(const Lineage& lineage);
/// The island that has been asked least.
int next_island(const Lineage& lineage);
/// The fastest of each cell.
Population elites_of(const Population& population);

}  // namespace kf
