#include <fmt/format.h>

#include <algorithm>

#include "task/limits.hpp"
#include "task/space/group.hpp"

namespace kf::space {
namespace {

std::uint32_t draw_below(std::size_t count, Random& random) {
  return static_cast<std::uint32_t>(random() % count);
}

class EstimatedGroup final : public Group {
 public:
  EstimatedGroup(Walk walk, std::uint64_t work) : walk_(std::move(walk)) {
    Random random(1);  // The same space always reports the same estimate.
    const std::uint64_t deadline = checker().work() + work;
    double weights = 0;
    double descents = 0;
    for (; checker().work() < deadline; ++descents) {
      const double weight = descend(random);
      weights += weight;
      heaviest_ = std::max(heaviest_, weight);
      if (weight > 0 && known_.size() < max_known) known_.push_back(checker().point());
    }
    if (known_.empty()) {
      Point point(checker().knobs().size());
      if (search(0, false, point, checker().work() + work)) known_.push_back(point);
    }
    estimate_ = std::max(weights / std::max(descents, 1.0), known_.empty() ? 0.0 : 1.0);
  }

  SpaceSize size() const override { return {estimate_, true}; }

  void sample(Random& random, Point& point) const override {
    if (estimate_ / walk_.combinations() >= least_density_for_rejection) {
      for (int attempt = 0; attempt < 10 / least_density_for_rejection; ++attempt) {
        if (guess(random)) return copy_knobs(checker().point(), point);
      }
    }
    if (!resample(random, point)) copy_knobs(known_[draw_below(known_.size(), random)], point);
  }

  // A walk through a vast space with hardly any valid point gives up, as if it had reached the end.
  void first(Point& point) const override {
    if (!search(0, false, point, walk_deadline()) && !known_.empty()) copy_knobs(known_.front(), point);
  }
  bool advance(Point& point) const override { return search(0, true, point, walk_deadline()); }

 private:
  static constexpr std::size_t max_known = 1024;
  static constexpr double least_density_for_rejection = 0.002;

  static constexpr std::uint64_t usual_sample_work = 100'000;
  static constexpr std::uint64_t most_sample_work = 5'000'000;

  Checker& checker() const { return walk_.checker(); }
  std::uint64_t walk_deadline() const { return checker().work() + limits::work_for_one_point; }

  void copy_knobs(const Point& from, Point& to) const {
    for (const std::size_t knob : walk_.order()) to[knob] = from[knob];
  }

  [[noreturn]] void fail_as_too_costly() const {
    const auto cost = [&](const Constraint* constraint) {
      const std::uint64_t before = checker().work();
      checker().check({constraint});
      return checker().work() - before;
    };
    checker()
        .source(*std::ranges::max(walk_.constraints(), {}, cost))
        .fail(fmt::format("choosing one point takes more than the limit of {} operations; simplify this "
                          "constraint, or give its knobs fewer values",
                          limits::work_for_one_point));
  }

  /// Draws every knob blindly, which is exactly uniform when it succeeds.
  bool guess(Random& random) const {
    for (const std::size_t knob : walk_.order())
      checker().choose(knob, draw_below(checker().value_count(knob), random));
    return checker().check(walk_.constraints()) == Outcome::holds;
  }

  /// Draws each knob among the values that still fit. Returns the inverse of the chance of this path, or 0 at
  /// a dead end: its mean is the number of valid points (Knuth's estimator).
  double descend(Random& random) const {
    double weight = 1;
    bool is_undefined = false;
    std::vector<std::uint32_t> fitting;
    const std::uint64_t deadline = checker().work() + limits::work_for_one_point;
    for (std::size_t level = 0; level < walk_.levels(); ++level) {
      fitting.clear();
      for (std::uint32_t index = 0; index < walk_.value_count(level); ++index) {
        if (walk_.step(level, index) != Outcome::fails) fitting.push_back(index);
        if (checker().work() > deadline) fail_as_too_costly();
      }
      if (fitting.empty()) return 0;
      weight *= static_cast<double>(fitting.size());
      is_undefined |= walk_.step(level, fitting[draw_below(fitting.size(), random)]) == Outcome::undefined;
    }
    if (is_undefined) checker().report_undefined(walk_.constraints());
    return weight;
  }

  /// Descents favour sparse branches. Accepting each in proportion to its weight undoes that; if none is
  /// accepted in time, picking one of them by weight undoes most of it.
  bool resample(Random& random, Point& point) const {
    const std::uint64_t start = checker().work();
    double weights = 0;
    while (checker().work() - start < (weights == 0 ? most_sample_work : usual_sample_work)) {
      const double weight = descend(random);
      if (weight == 0) continue;
      weights += weight;
      const bool is_accepted = std::generate_canonical<double, 53>(random) * heaviest_ < weight;
      if (is_accepted || std::generate_canonical<double, 53>(random) * weights <= weight) {
        copy_knobs(checker().point(), point);
      }
      if (is_accepted) break;
    }
    return weights > 0;
  }

  /// Backtracks to the first valid values from `level` on; with `resume`, the first after those in `point`.
  bool search(std::size_t level, bool resume, Point& point, std::uint64_t deadline) const {
    if (level == walk_.levels()) return !resume;
    std::uint32_t& index = point[walk_.order()[level]];
    if (!resume) index = 0;
    for (; index < walk_.value_count(level) && checker().work() < deadline; ++index, resume = false) {
      const Outcome outcome = walk_.step(level, index);
      if (outcome == Outcome::fails || !search(level + 1, resume, point, deadline)) continue;
      if (outcome == Outcome::undefined) walk_.report_undefined(level);
      return true;
    }
    return false;
  }

  Walk walk_;
  std::vector<Point> known_;  ///< Valid points to fall back on when every descent fails.
  double estimate_ = 0;
  double heaviest_ = 0;  ///< The greatest weight of a descent so far.
};

}  // namespace

std::unique_ptr<Group> estimate_group(const Walk& walk, std::uint64_t work) {
  return std::make_unique<EstimatedGroup>(walk, work);
}

}  // namespace kf::space
