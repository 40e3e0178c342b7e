#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "task/expr/interval.hpp"
#include "task/space/knob_space.hpp"

namespace kf::space {

/// One condition of a requirement, with lets written out, sizes filled in, and a slot for each knob.
struct Constraint {
  expr::Tree tree;
  std::vector<std::size_t> knobs;  ///< Those with more than one value.
  std::size_t requirement = 0;
};

using Constraints = std::vector<const Constraint*>;

/// A false constraint outweighs one that cannot be evaluated, so requirements guard each other in any order.
enum class Outcome : std::uint8_t { holds, fails, undefined };

/// Evaluates constraints on a point that is chosen knob by knob.
class Checker {
 public:
  Checker(SpaceRules rules, Bindings constants);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  const std::vector<Knob>& knobs() const { return rules_.knobs; }
  std::uint32_t value_count(std::size_t knob) const {
    return static_cast<std::uint32_t>(values_[knob].size());
  }
  const Constraints& constraints() const { return all_; }
  const Expression& source(const Constraint& constraint) const {
    return rules_.requirements[constraint.requirement];
  }
  const Bindings& constants() const { return constants_; }

  const Point& point() const { return point_; }
  void choose(std::size_t knob, std::uint32_t index) {
    point_[knob] = index;
    terms_[knob] = expr::Term::borrow(values_[knob][index]);
  }

  /// Every knob of the constraints must have been chosen.
  Outcome check(const Constraints& constraints);
  /// The constraint that made the last check fail.
  const Constraint* failed() const { return failed_; }
  /// False if a constraint fails whatever values the `open` knobs take.
  bool may_hold(const Constraints& constraints, std::span<const std::size_t> open);
  /// Throws the error of the first constraint that cannot be evaluated at the point, if there is one.
  void report_undefined(const Constraints& constraints) const;
  /// The first constraint that is false at `point`, or null. Throws if there is none, but one is undefined.
  const Constraint* find_unmet(const Point& point);

  /// Tree nodes evaluated so far: a clock that reads the same on every machine.
  std::uint64_t work() const { return work_; }

 private:
  void compile();
  void add_conditions(const expr::Tree& tree, std::size_t requirement);

  SpaceRules rules_;
  Bindings constants_;
  std::vector<std::vector<Value>> values_;
  std::vector<expr::Interval> extremes_;
  std::vector<Constraint> constraints_;
  Constraints all_;
  Point point_;
  std::vector<expr::Term> terms_;
  std::vector<expr::Interval> intervals_;
  const Constraint* failed_ = nullptr;
  std::uint64_t work_ = 0;
};

}  // namespace kf::space
