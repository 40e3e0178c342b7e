#include "search/rewrite/lineage.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

/// A smaller gain is mostly noise.
constexpr double clear_gain = 0.98;

}  // namespace

std::string_view Rewrite::outcome() const {
  if (standing == Standing::pending) return "pending";
  if (standing == Standing::unusable) return "unusable";
  return to_string(standing == Standing::correct ? Verdict::correct : verdict);
}

const Rewrite* Rewrite::working_ancestor() const {
  const Rewrite* ancestor = plan.parent;
  while (ancestor != nullptr && !ancestor->works()) ancestor = ancestor->plan.parent;
  return ancestor;
}

bool Rewrite::is_gain() const {
  const Rewrite* ancestor = working_ancestor();
  return works() && (ancestor == nullptr || time_us < clear_gain * ancestor->time_us);
}

std::size_t Rewrite::fruitless_children() const {
  return static_cast<std::size_t>(std::ranges::count_if(children, [](const Rewrite* child) {
    return child->standing != Standing::pending && !child->is_gain();
  }));
}

int Rewrite::repairs() const {
  int count = 0;
  for (const Rewrite* each = this; each != nullptr && each->plan.step == Step::repair;
       each = each->plan.parent)
    ++count;
  return count;
}

Rewrite& Lineage::add(std::string name, const RewritePlan& plan) {
  Rewrite& added = rewrites_.emplace_back(Rewrite{.name = std::move(name), .plan = plan});
  by_name_[added.name] = &added;
  if (plan.parent != nullptr) find(plan.parent->name)->children.push_back(&added);
  return added;
}

Rewrite* Lineage::find(std::string_view name) {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

std::vector<const Rewrite*> Lineage::working() const {
  std::vector<const Rewrite*> found;
  for (const Rewrite& each : rewrites_) {
    if (each.works()) found.push_back(&each);
  }
  return found;
}

const Rewrite* Lineage::fastest() const {
  const std::vector<const Rewrite*> found = working();
  return found.empty() ? nullptr : *std::ranges::min_element(found, {}, &Rewrite::time_us);
}

double Lineage::fitness(const Rewrite& rewrite) const {
  return std::log(std::ranges::find_if(rewrites_, &Rewrite::works)->time_us / rewrite.time_us);
}

double Lineage::worth(const Rewrite& rewrite) const {
  if (!rewrite.works()) return rewrite.standing == Standing::failed ? 0.05 : 0;
  if (!rewrite.is_gain()) return 0.2;
  for (const Rewrite& earlier : rewrites_) {
    if (&earlier == &rewrite) break;
    if (earlier.works() && rewrite.time_us >= clear_gain * earlier.time_us) return 0.5;
  }
  return 1;
}

}  // namespace kf
