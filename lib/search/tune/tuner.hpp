#pragma once

#include <optional>
#include <vector>

#include "kf/search_strategy.hpp"
#include "search/tune/history.hpp"

namespace kf {

/// The base of the strategies that pick knob values. It keeps the promises of SearchStrategy (no repeat, no
/// invalid point, no early end), so that a strategy only has to say what it would like to try.
class Tuner : public SearchStrategy {
 public:
  void start(SearchProblem problem) final;
  std::vector<Proposal> ask(std::size_t count) final;
  void reserve(const Point& point) final;
  void tell(const Observation& observation) final;

 protected:
  /// Called once the problem is known.
  virtual void prepare() {}
  /// Called after each result has entered the history.
  virtual void learn() {}
  /// The point to try next. If there is none, or it is not untried, a random one takes its place.
  virtual std::optional<Point> propose() = 0;

  const SearchProblem& problem() const { return problem_; }
  const Space& space() const { return *problem_.space; }
  const History& history() const { return history_; }
  Random& random() { return random_; }

  /// Valid, and neither proposed, reserved nor told.
  bool is_untried(const Point& point) const { return history_.is_new(point) && space().is_valid(point); }
  /// Each is empty only if the space is exhausted.
  std::optional<Point> first_untried();
  std::optional<Point> random_untried();
  static std::optional<Point> first_of(const std::vector<Point>& points);

 private:
  void require_fits(const Point& point) const;

  SearchProblem problem_;
  History history_;
  Random random_;
  std::optional<Point> walked_to_;  ///< Every point before it, in the space's order, has been tried.
  bool is_exhausted_ = false;
};

}  // namespace kf
