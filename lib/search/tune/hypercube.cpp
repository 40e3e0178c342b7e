#include "search/tune/hypercube.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "search/tune/chance.hpp"

namespace kf {
namespace {

constexpr int repair_attempts = 64;

/// One value from each of `count` equal slices of the knob's range, in random order.
std::vector<std::uint32_t> stratify(const KnobScale& scale, std::size_t count, double uneven_share,
                                    Random& random) {
  std::vector<double> ends;
  double total = 0;
  for (const std::uint32_t value : scale.sorted) {
    total += !scale.is_uneven.empty() && scale.is_uneven[value] ? uneven_share : 1;
    ends.push_back(total);
  }
  const double offset = draw_fraction(random);
  std::vector<std::uint32_t> values;
  for (std::size_t slice = 0; slice < count; ++slice) {
    const double place = total * (static_cast<double>(slice) + offset) / static_cast<double>(count);
    values.push_back(scale.sorted[std::lower_bound(ends.begin(), ends.end() - 1, place) - ends.begin()]);
  }
  shuffle_items(values, random);
  return values;
}

}  // namespace

Hypercube::Hypercube(const Space& space, std::size_t size, double uneven_share)
    : space_(space), scales_(make_scales(space.knobs())), size_(size), uneven_share_(uneven_share) {}

std::optional<Point> Hypercube::next(const History& history, Random& random) {
  if (waiting_.empty()) deal(random);
  Point wish = std::move(waiting_.back());
  waiting_.pop_back();
  for (int attempt = 0; attempt < repair_attempts; ++attempt) {
    if (history.is_new(wish) && space_.is_valid(wish)) return wish;
    if (waiting_.empty() || wish.empty()) break;
    // Trading a value with a point that still waits keeps every slice in use.
    const std::size_t knob = draw_below(random, wish.size());
    std::swap(wish[knob], waiting_[draw_below(random, waiting_.size())][knob]);
  }
  return nearest_valid(wish, history, random);
}

void Hypercube::deal(Random& random) {
  waiting_.resize(size_);
  for (const KnobScale& scale : scales_) {
    const std::vector<std::uint32_t> values = stratify(scale, size_, uneven_share_, random);
    for (std::size_t row = 0; row < size_; ++row) waiting_[row].push_back(values[row]);
  }
}

std::optional<Point> Hypercube::nearest_valid(const Point& wish, const History& history,
                                              Random& random) const {
  std::optional<Point> nearest;
  float least = std::numeric_limits<float>::infinity();
  for (int attempt = 0; attempt < repair_attempts; ++attempt) {
    std::optional<Point> point = space_.sample(random);
    if (!point) break;
    float distance = 0;
    for (std::size_t knob = 0; knob < wish.size(); ++knob) {
      const KnobScale& scale = scales_[knob];
      const float gap = std::abs(scale.position(wish[knob]) - scale.position((*point)[knob]));
      distance += scale.is_ordered ? gap : std::ceil(gap);
    }
    if (distance < least && history.is_new(*point)) {
      least = distance;
      nearest = std::move(point);
    }
  }
  return nearest;
}

}  // namespace kf
