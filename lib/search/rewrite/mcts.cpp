#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>

#include "search/rewrite/strategy.hpp"

namespace kf {
namespace {

constexpr double exploration_weight = 1;
constexpr std::size_t most_children_of_working = 4;
constexpr std::size_t most_children_of_broken = 2;
constexpr int most_failed_repairs = 3;
constexpr std::size_t answers_before_reopening = 8;

/// The lineage as a search tree, with each subtree's visits and rewards.
class SearchTree {
 public:
  explicit SearchTree(const Lineage& lineage) : lineage_(lineage) {
    // A child comes after its parent, so one pass backwards sums every subtree.
    for (const auto& each : std::views::reverse(lineage.all())) {
      if (!each.is_kernel()) continue;
      Subtree& own = subtrees_[&each];
      ++own.visits;
      if (each.works() || each.standing == Standing::failed) own.add({0, 1, reward(each), reward(each)});
      subtrees_[each.plan.parent].add(own);
      if (each.plan.parent == nullptr) roots_.insert(roots_.begin(), &each);
    }
  }

  /// Null if every branch is closed or busy.
  const Rewrite* select() const { return select_among(roots_, nullptr); }

 private:
  struct Subtree {
    void add(const Subtree& other) {
      visits += other.visits;
      judged += other.judged;
      total += other.total;
      best = std::max(best, other.best);
    }

    double visits = 0;  ///< Pending and unusable answers count, so that they steer the next question away.
    double judged = 0;
    double total = 0;
    double best = -4;
  };

  double reward(const Rewrite& rewrite) const {
    if (rewrite.works()) return std::max(lineage_.fitness(rewrite), -2.0);
    return rewrite.verdict == Verdict::wrong ? -3 : -4;
  }

  /// UCT. The best reward counts for more than the mean, since only the best kernel is kept, and a few
  /// compile errors below it must not bury it.
  double score(const Rewrite& child, const Rewrite* parent) const {
    const Subtree& own = subtrees_.at(&child);
    double value = 0.8 * own.best + 0.2 * own.total / own.judged;
    // A first failure is often a slip in a good idea, so it gets one repair on its ancestor's credit.
    if (!child.works() && child.children.empty() && child.working_ancestor() != nullptr)
      value = reward(*child.working_ancestor()) - 0.25 * (1 + child.repairs());
    return value + exploration_weight * std::sqrt(std::log(subtrees_.at(parent).visits) / own.visits);
  }

  const Rewrite* select_among(std::vector<const Rewrite*> siblings, const Rewrite* parent) const {
    std::erase_if(siblings, [](const Rewrite* each) {
      return !each->works() && (each->standing != Standing::failed || each->repairs() >= most_failed_repairs);
    });
    std::ranges::stable_sort(siblings, std::greater(),
                             [&](const Rewrite* each) { return score(*each, parent); });
    for (const Rewrite* each : siblings) {
      if (const Rewrite* found = select_from(*each)) return found;
    }
    return nullptr;
  }

  /// Progressive widening: a node gets another child as the root of its visits grows.
  const Rewrite* select_from(const Rewrite& node) const {
    const bool has_room =
        node.children.size() < (node.works() ? most_children_of_working : most_children_of_broken);
    const bool is_due = static_cast<double>(node.children.size()) < std::sqrt(subtrees_.at(&node).visits);
    // A second repair is asked for only when the first has led nowhere.
    if (has_room && (node.works() ? is_due : node.children.empty())) return &node;
    if (const Rewrite* found = select_among(node.children, &node)) return found;
    const bool is_being_repaired = !node.works() && node.children.back()->standing == Standing::pending;
    return has_room && !is_being_repaired ? &node : nullptr;
  }

  const Lineage& lineage_;
  std::map<const Rewrite*, Subtree> subtrees_;  ///< Null stands above the roots.
  std::vector<const Rewrite*> roots_;
};

bool is_stalled(const Lineage& lineage) {
  const Rewrite* best = lineage.fastest();
  std::size_t since = 0;
  for (auto each = lineage.all().rbegin(); &*each != best; ++each) {
    if (each->is_answer()) ++since;
  }
  return since > 0 && since % answers_before_reopening == 0;
}

}  // namespace

RewritePlan plan_mcts(const Lineage& lineage, Random& random) {
  const std::vector<const Rewrite*> working = lineage.working();
  if (working.empty()) return plan_first_kernel(lineage);
  if (is_stalled(lineage)) return {.step = Step::rewrite, .parent = working.front()};
  const Rewrite* parent = SearchTree(lineage).select();
  if (parent == nullptr) parent = lineage.fastest();
  return {.step = parent->works() ? draw_mutation(*parent, random) : Step::repair, .parent = parent};
}

}  // namespace kf
