#include "search/tune/moves.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/tune/chance.hpp"

namespace kf {
namespace {

constexpr std::size_t most_values_per_knob = 32;

/// Another value. Along an ordered knob, short steps are the likeliest, but every length occurs.
std::uint32_t step_from(std::uint32_t value, const KnobScale& scale, Random& random) {
  const std::size_t size = scale.size();
  const std::size_t rank = scale.rank[value];
  if (scale.is_ordered) {
    const auto step = static_cast<std::size_t>(std::pow(static_cast<double>(size), draw_fraction(random)));
    const bool is_up = draw_below(random, 2) == 0;
    if (is_up && rank + step < size) return scale.sorted[rank + step];
    if (!is_up && step <= rank) return scale.sorted[rank - step];
  }
  return scale.sorted[(rank + 1 + draw_below(random, size - 1)) % size];
}

}  // namespace

Moves::Moves(const Space& space) : space_(space), scales_(make_scales(space.knobs())) {
  for (std::size_t knob = 0; knob < scales_.size(); ++knob) {
    if (scales_[knob].size() > 1) free_knobs_.push_back(knob);
  }
}

std::vector<Point> Moves::neighbours(const Point& point, Random& random) const {
  std::vector<Point> found;
  Point other = point;
  for (const std::size_t knob : free_knobs_) {
    const KnobScale& scale = scales_[knob];
    const bool is_wide = scale.size() > most_values_per_knob;
    for (std::size_t index = 0; index < std::min(scale.size(), most_values_per_knob); ++index) {
      other[knob] = is_wide ? step_from(point[knob], scale, random) : scale.sorted[index];
      if (other[knob] != point[knob] && space_.is_valid(other)) found.push_back(other);
    }
    other[knob] = point[knob];
  }
  return found;
}

std::vector<Point> Moves::next_to_leaders(const History& history) const {
  constexpr std::size_t most_leaders = 4;
  constexpr double most_lag = 1.05;
  std::vector<Point> leaders;
  const std::vector<std::size_t> fastest = history.fastest(most_leaders);
  for (const std::size_t index : fastest) {
    const Observation& result = history.results()[index];
    if (*result.time_us <= most_lag * *history.results()[fastest.front()].time_us)
      leaders.push_back(result.point);
  }
  if (leaders.empty() && !history.running().empty()) leaders.push_back(history.running().front());
  std::vector<Point> found;
  for (const Point& leader : leaders) {
    for (const std::size_t knob : free_knobs_) {
      const KnobScale& scale = scales_[knob];
      const std::size_t rank = scale.rank[leader[knob]];
      const std::size_t reach = scale.is_ordered ? 1 : most_values_per_knob;
      Point other = leader;
      for (std::size_t to = rank - std::min(rank, reach); to < std::min(rank + reach + 1, scale.size());
           ++to) {
        other[knob] = scale.sorted[to];
        if (history.is_new(other) && space_.is_valid(other)) found.push_back(other);
      }
    }
  }
  return found;
}

std::vector<Point> Moves::offspring(const History& history, std::size_t parents, std::size_t count,
                                    Random& random) const {
  const std::vector<std::size_t> elite = history.fastest(parents);
  if (elite.empty() || free_knobs_.empty()) return {};
  const auto tournament = [&]() -> const Point& {
    const std::size_t first = draw_below(random, elite.size());
    return history.results()[elite[std::min(first, draw_below(random, elite.size()))]].point;
  };
  std::vector<Point> children;
  // Constraints and repeats waste some attempts; the limit is for when they waste all.
  for (std::size_t attempt = 0; attempt < 64 + 2 * count && children.size() < count; ++attempt) {
    Point child = tournament();
    const Point& mate = tournament();
    for (const std::size_t knob : free_knobs_) {
      if (draw_below(random, 2) == 0) child[knob] = mate[knob];
    }
    while (draw_below(random, 2) == 0) mutate(child, random);
    if (!history.is_new(child)) mutate(child, random);
    if (history.is_new(child) && space_.is_valid(child)) children.push_back(std::move(child));
  }
  return children;
}

void Moves::mutate(Point& point, Random& random) const {
  const std::size_t knob = free_knobs_[draw_below(random, free_knobs_.size())];
  point[knob] = step_from(point[knob], scales_[knob], random);
}

}  // namespace kf
