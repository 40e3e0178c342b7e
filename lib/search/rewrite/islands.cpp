#include "search/rewrite/islands.hpp"

#include <algorithm>
#include <map>

namespace kf {
namespace {

/// The first comes early, so that a short run still ends on its best design.
bool is_migration_due(std::size_t judged) {
  return judged == 6 || judged % 12 == 0;
}

/// Each island's fastest tenth, of those born there, is copied to both its neighbours.
void migrate(std::array<Population, island_count>& islands) {
  for (int home = 0; home < island_count; ++home) {
    Population natives = islands.at(home);
    std::erase_if(natives,
                  [&](const Rewrite* each) { return !each->is_answer() || each->plan.island != home; });
    std::ranges::stable_sort(natives, {}, &Rewrite::time_us);
    natives.resize((natives.size() + 9) / 10);
    for (const int offset : {1, island_count - 1}) {
      Population& neighbour = islands.at((home + offset) % island_count);
      for (const Rewrite* migrant : natives) {
        if (std::ranges::find(neighbour, migrant) == neighbour.end()) neighbour.push_back(migrant);
      }
    }
  }
}

}  // namespace

std::array<Population, island_count> populate_islands(const Lineage& lineage) {
  std::array<Population, island_count> islands;
  std::size_t judged = 0;
  for (const Rewrite& each : lineage.all()) {
    for (int island = 0; each.works() && island < island_count; ++island) {
      if (!each.is_answer() || each.plan.island == island) islands.at(island).push_back(&each);
    }
    if (each.is_answer() && each.standing != Standing::pending && is_migration_due(++judged))
      migrate(islands);
  }
  return islands;
}

int next_island(const Lineage& lineage) {
  std::array<std::size_t, island_count> asked{};
  for (const Rewrite& each : lineage.all()) {
    if (each.is_answer()) ++asked.at(each.plan.island);
  }
  return static_cast<int>(std::ranges::min_element(asked) - asked.begin());
}

Population elites_of(const Population& population) {
  std::map<Cell, const Rewrite*> by_cell;
  for (const Rewrite* each : population) {
    const Rewrite*& elite = by_cell[each->cell];
    if (elite == nullptr || each->time_us < elite->time_us) elite = each;
  }
  Population elites;
  for (const auto& [cell, elite] : by_cell) elites.push_back(elite);
  return elites;
}

}  // namespace kf
