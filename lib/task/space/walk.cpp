#include "task/space/walk.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "task/words.hpp"

namespace kf::space {

Walk::Walk(Checker& checker, Constraints constraints)
    : checker_(&checker), constraints_(std::move(constraints)) {
  choose_order();
  completed_.resize(levels());
  narrowed_.resize(levels());
  for (const Constraint* constraint : constraints_) {
    std::size_t open = constraint->knobs.size();
    for (std::size_t level = 0; open > 0; ++level) {
      if (has_item(constraint->knobs, order_[level]))
        (--open == 0 ? completed_ : narrowed_)[level].push_back(constraint);
    }
  }
}

Walk::Walk(Checker& checker, std::size_t knob)
    : checker_(&checker), order_{knob}, completed_(1), narrowed_(1) {}

/// Greedy: always finish the constraint that needs the fewest further combinations.
void Walk::choose_order() {
  std::vector<bool> is_placed(checker_->knobs().size());
  while (true) {
    const Constraint* cheapest = nullptr;
    double least = 0;
    for (const Constraint* constraint : constraints_) {
      double cost = 1;
      for (const std::size_t knob : constraint->knobs)
        cost *= is_placed[knob] ? 1 : checker_->value_count(knob);
      if (cost > 1 && (cheapest == nullptr || cost < least)) {
        cheapest = constraint;
        least = cost;
      }
    }
    if (cheapest == nullptr) return;
    for (const std::size_t knob : cheapest->knobs) {
      if (!is_placed[knob]) order_.push_back(knob);
      is_placed[knob] = true;
    }
  }
}

double Walk::combinations() const {
  double product = 1;
  for (std::size_t level = 0; level < levels(); ++level) product *= value_count(level);
  return product;
}

std::vector<std::size_t> Walk::context(std::size_t level) const {
  std::vector<bool> is_needed(checker_->knobs().size());
  for (std::size_t later = level; later < levels(); ++later) {
    for (const Constraint* constraint : completed_[later]) {
      for (const std::size_t knob : constraint->knobs) is_needed[knob] = true;
    }
  }
  std::vector<std::size_t> knobs;
  for (std::size_t earlier = 0; earlier < level; ++earlier) {
    if (is_needed[order_[earlier]]) knobs.push_back(order_[earlier]);
  }
  return knobs;
}

Outcome Walk::step(std::size_t level, std::uint32_t index) const {
  checker_->choose(order_[level], index);
  const Outcome outcome = checker_->check(completed_[level]);
  if (outcome == Outcome::fails) return outcome;
  return checker_->may_hold(narrowed_[level], std::span(order_).subspan(level + 1)) ? outcome
                                                                                    : Outcome::fails;
}

std::vector<Walk> independent_walks(Checker& checker) {
  std::vector<std::size_t> group_of(checker.knobs().size());
  std::iota(group_of.begin(), group_of.end(), 0);
  for (const Constraint* constraint : checker.constraints()) {
    for (const std::size_t knob : constraint->knobs) {
      const std::size_t absorbed = group_of[knob];
      const std::size_t kept = group_of[constraint->knobs[0]];
      if (absorbed != kept) std::ranges::replace(group_of, absorbed, kept);
    }
  }
  std::vector<Constraints> members(group_of.size());
  for (const Constraint* constraint : checker.constraints()) {
    if (!constraint->knobs.empty()) members[group_of[constraint->knobs[0]]].push_back(constraint);
  }
  std::vector<Walk> walks;
  for (std::size_t knob = 0; knob < group_of.size(); ++knob) {
    if (group_of[knob] != knob) continue;
    walks.push_back(members[knob].empty() ? Walk(checker, knob) : Walk(checker, members[knob]));
  }
  return walks;
}

}  // namespace kf::space
