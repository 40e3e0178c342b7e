#include "task/space/knob_space.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/space/group.hpp"
#include "task/words.hpp"

namespace kf {
namespace space {
namespace {

/// In Checker's units, of a few nanoseconds each, so that any space is ready in about half a second.
constexpr std::uint64_t counting_work = 60'000'000;
constexpr std::uint64_t estimating_work = 20'000'000;
/// Groups with more combinations than this share those budgets.
constexpr double large_group = 100'000;

bool surely_leaves_nothing(Checker& checker, Constraints constraints, std::uint64_t work) {
  try {
    const std::unique_ptr<Group> group = count_group(Walk(checker, std::move(constraints)), work);
    return group && group->size().valid == 0;
  } catch (const Error&) {
    return false;  // A constraint that was left out guards one of these.
  }
}

/// Drops every constraint that the others can do without, and names the rest.
[[noreturn]] void fail_empty(const Walk& walk, bool is_certain) {
  Checker& checker = walk.checker();
  Constraints culprits = walk.constraints();
  const std::uint64_t work = counting_work / culprits.size();
  constexpr std::size_t most_attempts = 100;
  for (std::size_t i = std::min(culprits.size(), most_attempts); is_certain && i-- > 0;) {
    Constraints others = culprits;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    if (surely_leaves_nothing(checker, others, work)) culprits = std::move(others);
  }
  const Expression& last = checker.source(*culprits.back());
  std::vector<std::string> others;
  for (const Constraint* culprit : culprits) {
    const Expression& source = checker.source(*culprit);
    const std::string entry = fmt::format("`{}` ({})", abbreviate(source.text()), source.place());
    if (&source != &last && !has_item(others, entry)) others.push_back(entry);
  }
  last.fail(fmt::format("{} this constraint{}{}",
                        is_certain ? "no knob values pass" : "a long search found no knob values that pass",
                        others.empty() ? "" : " together with ", fmt::join(others, " and ")),
            checker.constants());
}

void check_constant_constraints(Checker& checker) {
  Constraints constant;
  std::ranges::copy_if(checker.constraints(), std::back_inserter(constant),
                       [](const Constraint* constraint) { return constraint->knobs.empty(); });
  if (checker.check(constant) == Outcome::fails) {
    checker.source(*checker.failed()).fail("no knob values pass this constraint", checker.constants());
  }
  checker.report_undefined(constant);
}

/// The product of independent groups of knobs.
class KnobSpace final : public Space {
 public:
  KnobSpace(const SpaceRules& rules, const Bindings& constants) : checker_(rules, constants) {
    check_constant_constraints(checker_);
    const std::vector<Walk> walks = independent_walks(checker_);
    const auto large =
        std::ranges::count_if(walks, [](const Walk& walk) { return walk.combinations() > large_group; });
    for (const Walk& walk : walks) {
      const std::uint64_t shares = walk.combinations() > large_group ? large : 1;
      std::unique_ptr<Group> group = count_group(walk, counting_work / shares);
      if (!group) group = estimate_group(walk, estimating_work / shares);
      if (group->size().valid == 0) fail_empty(walk, !group->size().is_estimate);
      size_.valid *= group->size().valid;
      size_.is_estimate |= group->size().is_estimate;
      groups_.push_back(std::move(group));
    }
    size_.valid = std::round(std::min(size_.valid, std::numeric_limits<double>::max()));
  }

  const std::vector<Knob>& knobs() const override { return checker_.knobs(); }
  SpaceSize size() const override { return size_; }

  bool is_valid(const Point& point) const override {
    if (point.size() != knobs().size()) return false;
    for (std::size_t knob = 0; knob < point.size(); ++knob) {
      if (point[knob] >= checker_.value_count(knob)) return false;
    }
    return checker_.find_unmet(point) == nullptr;
  }

  std::optional<Point> sample(Random& random) const override {
    Point point(knobs().size());
    for (const auto& group : groups_) group->sample(random, point);
    return point;
  }

  std::optional<Point> next(const std::optional<Point>& previous) const override {
    Point point = previous.value_or(Point(knobs().size()));
    std::size_t restart = previous ? groups_.size() : 0;
    while (restart > 0 && !groups_[restart - 1]->advance(point)) --restart;
    if (previous && restart == 0) return std::nullopt;
    for (; restart < groups_.size(); ++restart) groups_[restart]->first(point);
    return point;
  }

 private:
  mutable Checker checker_;
  std::vector<std::unique_ptr<Group>> groups_;
  SpaceSize size_{1, false};
};

}  // namespace
}  // namespace space

std::unique_ptr<Space> make_space(const SpaceRules& rules, const Bindings& constants) {
  return std::make_unique<space::KnobSpace>(rules, constants);
}

const Expression* find_unmet_requirement(const SpaceRules& rules, const Bindings& constants,
                                         const Point& point) {
  const std::vector<Expression>& requirements = rules.requirements;
  if (requirements.empty()) return nullptr;
  // With the point's values as the only ones, compiling folds every requirement to its truth.
  SpaceRules fixed{{}, rules.lets, requirements};
  Bindings bindings = constants;
  for (std::size_t i = 0; i < rules.knobs.size(); ++i) {
    bindings[rules.knobs[i].name] = to_value(rules.knobs[i].values.at(point.at(i)));
  }
  space::Checker checker(std::move(fixed), std::move(bindings));
  const space::Constraint* unmet = checker.find_unmet({});
  return unmet != nullptr ? &requirements[unmet->requirement] : nullptr;
}

}  // namespace kf
