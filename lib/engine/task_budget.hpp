#pragma once

#include "engine/options.hpp"
#include "task/task.hpp"

namespace kf {

/// Applies the budget of a T1 file, unless the options set one of their own.
Options with_task_budget(Options options, const Task& task);

}  // namespace kf
