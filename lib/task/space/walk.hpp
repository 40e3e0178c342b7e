#pragma once

#include <vector>

#include "task/space/checker.hpp"

namespace kf::space {

/// An order in which to choose some knobs so that each constraint is checked as early as can be.
class Walk {
 public:
  Walk(Checker& checker, Constraints constraints);
  /// Of one knob that nothing constrains.
  Walk(Checker& checker, std::size_t knob);

  Checker& checker() const { return *checker_; }
  const Constraints& constraints() const { return constraints_; }
  /// The knob of each level.
  const std::vector<std::size_t>& order() const { return order_; }
  std::size_t levels() const { return order_.size(); }
  std::uint32_t value_count(std::size_t level) const { return checker_->value_count(order_[level]); }
  /// Of the values of all its knobs, valid or not.
  double combinations() const;
  /// The earlier knobs on which the choices from `level` on depend.
  std::vector<std::size_t> context(std::size_t level) const;

  /// Chooses a value for the knob at `level`, after those before it.
  Outcome step(std::size_t level, std::uint32_t index) const;
  void report_undefined(std::size_t level) const { checker_->report_undefined(completed_[level]); }

 private:
  void choose_order();

  Checker* checker_;
  Constraints constraints_;
  std::vector<std::size_t> order_;
  std::vector<Constraints> completed_;  ///< By level: those whose last knob is chosen there.
  std::vector<Constraints> narrowed_;   ///< By level: those that have its knob and later ones.
};

/// Walks that share no knob, and together cover all.
std::vector<Walk> independent_walks(Checker& checker);

}  // namespace kf::space
