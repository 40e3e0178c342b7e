#include "search/tune/tuner.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"

namespace kf {

void Tuner::start(SearchProblem problem) {
  if (problem.space == nullptr) fail_internal("the strategy {} was started without a space", name());
  problem_ = std::move(problem);
  random_.seed(problem_.seed);
  prepare();
}

std::vector<Proposal> Tuner::ask(std::size_t count) {
  std::vector<Proposal> proposals;
  while (proposals.size() < count && !is_exhausted_) {
    std::optional<Point> point = propose();
    if (!point || !is_untried(*point)) point = random_untried();
    if (!point) break;
    history_.claim(*point);
    proposals.push_back({std::move(*point)});
  }
  return proposals;
}

void Tuner::reserve(const Point& point) {
  require_fits(point);
  history_.claim(point);
}

void Tuner::tell(const Observation& observation) {
  require_fits(observation.point);
  history_.record(observation);
  learn();
}

std::optional<Point> Tuner::first_untried() {
  while (!is_exhausted_ && !(walked_to_ && history_.is_new(*walked_to_))) {
    walked_to_ = space().next(walked_to_);
    is_exhausted_ = !walked_to_;
  }
  return walked_to_;
}

std::optional<Point> Tuner::random_untried() {
  // This many repeats in a row mean that little is left, and a walk finds the rest for certain.
  constexpr int draws = 100;
  for (int draw = 0; draw < draws; ++draw) {
    std::optional<Point> point = space().sample(random_);
    if (!point) break;
    if (history_.is_new(*point)) return point;
  }
  return first_untried();
}

std::optional<Point> Tuner::first_of(const std::vector<Point>& points) {
  if (points.empty()) return std::nullopt;
  return points.front();
}

void Tuner::require_fits(const Point& point) const {
  const auto is_among = [](std::uint32_t value, const Knob& knob) { return value < knob.values.size(); };
  if (!std::ranges::equal(point, space().knobs(), is_among)) {
    fail_internal("the strategy {} was given a point from another space", name());
  }
}

}  // namespace kf
