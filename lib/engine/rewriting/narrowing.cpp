#include "engine/rewriting/narrowing.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/lines.hpp"

namespace kf {
namespace {

std::vector<Sizes> sizes_around(const Task& task, const Sizes& shape) {
  std::vector<Sizes> found;
  for (const auto& [name, range] : free_sizes(task)) {
    const std::int64_t own = shape.at(name);
    std::set<std::int64_t> values{range.low, range.high, own / 2};
    if (own <= range.high / 2) values.insert(2 * own);
    for (std::int64_t step = 1; step <= 1024; step *= 2) {
      values.insert(own - step);
      if (own <= range.high - step) values.insert(own + step);
    }
    for (const std::int64_t value : values) {
      if (value != own && value >= range.low && value <= range.high) found.emplace_back(shape)[name] = value;
    }
  }
  return found;
}

}  // namespace

Narrowing find_narrowing(const Lab& lab, Examiner& examiner, const Variant& variant) {
  Narrowing narrowing;
  const CaseRunner& runner = examiner.runner();
  if (!runner.accepts(variant, examiner.shape())) return narrowing;
  const std::optional<Variant>& start = runner.references().start;
  bool takes_another = false;
  for (const Sizes& sizes : sizes_around(lab.task, examiner.shape())) {
    if (runner.accepts(variant, sizes)) {
      takes_another = true;
    } else if (const auto& other = start ? start : runner.references().kernel;
               other ? runner.accepts(*other, sizes) : allows_sizes(lab.task, sizes)) {
      try {
        if (const auto unmet =
                variant.candidate.unmet_requirement(variant.point, instantiate(lab.task, sizes), lab.device))
          narrowing.requirements.insert(*unmet);
      } catch (const Error& error) {
        // Either the task has no meaning at these sizes, or a `require` that cannot be evaluated excludes
        // them.
        if (mentions(error.what(), variant.candidate.source().name))
          narrowing.requirements.insert(error.what());
      }
    }
  }
  narrowing.leaves_no_other_size = !takes_another && !narrowing.requirements.empty();
  return narrowing;
}

}  // namespace kf
