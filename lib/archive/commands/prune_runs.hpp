#pragma once

#include <set>

#include "archive/commands/prune_plan.hpp"

// What a prune has to do with the table of finished runs.
namespace kf {

/// Searches are filed under a task's name alone. So if `task` is a file, and another file of the same name
/// has run here and still exists, this throws bad_input: that one's trials would go too.
void refuse_shared_name(const Snapshot& snapshot, const std::string& task);

/// Takes the shapes that have no search left out of the stored results.
PrunePlan::Step plan_run_edits(Database& database, const std::set<Contest>& emptied);

}  // namespace kf
