#include "search/tune/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "search/tune/chance.hpp"

namespace kf {

void Shortlist::consider(std::vector<Point> points) {
  // Bounds the cost of a proposal where points have thousands of neighbours.
  constexpr std::size_t most_at_once = 256;
  if (points.size() > most_at_once) shuffle_items(points, random_);
  std::vector<Point> fresh;
  for (Point& point : points) {
    if (fresh.size() == most_at_once) break;
    if (history_.is_new(point) && seen_.insert(point).second) fresh.push_back(std::move(point));
  }
  if (fresh.empty()) return;
  const Eigen::ArrayXd promise = surrogate_.promise(fresh, boldness_);
  for (Eigen::Index index = 0; index < promise.size(); ++index) {
    if (!std::isnan(promise[index])) entries_.push_back({promise[index], std::move(fresh[index])});
  }
}

void Shortlist::consider_samples(const Space& space, std::size_t count) {
  std::vector<Point> points;
  while (points.size() < count) {
    std::optional<Point> point = space.sample(random_);
    if (!point) break;
    points.push_back(std::move(*point));
  }
  consider(std::move(points));
}

void Shortlist::climb(const Moves& moves) {
  constexpr std::size_t climbers = 4;
  constexpr int rounds = 3;
  for (int round = 0; round < rounds; ++round) {
    std::vector<Point> points;
    for (Entry& entry : sort_leaders(climbers)) {
      if (std::exchange(entry.is_expanded, true)) continue;
      std::ranges::move(moves.neighbours(entry.point, random_), std::back_inserter(points));
    }
    consider(std::move(points));
  }
}

std::vector<Point> Shortlist::leaders(std::size_t count) {
  std::vector<Point> points;
  for (const Entry& entry : sort_leaders(count)) points.push_back(entry.point);
  return points;
}

std::span<Shortlist::Entry> Shortlist::sort_leaders(std::size_t count) {
  count = std::min(count, entries_.size());
  std::ranges::partial_sort(entries_, entries_.begin() + count, std::greater(), &Entry::promise);
  return std::span(entries_).first(count);
}

}  // namespace kf
