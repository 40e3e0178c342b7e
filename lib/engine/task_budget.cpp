#include "engine/task_budget.hpp"

#include <algorithm>
#include <cmath>

#include "task/candidate.hpp"

namespace kf {

Options with_task_budget(Options options, const Task& task) {
  if (options.time_s || options.evaluations) return options;
  options.time_s = task.budget.time_s;
  std::optional<double> trials = task.budget.trials;
  if (task.budget.fraction && task.kernel) {
    const Candidate candidate = Candidate::parse(*task.kernel, task);
    const double share = *task.budget.fraction * candidate.space(instantiate(task, {}), {})->size().valid;
    trials = std::min(trials.value_or(share), share);
  }
  constexpr double most_trials = 1e15;
  if (trials)
    options.evaluations = static_cast<std::size_t>(std::clamp(std::round(*trials), 1.0, most_trials));
  return options;
}

}  // namespace kf
