#pragma once

#include <set>

#include "archive/commands/prune_plan.hpp"

// What a prune has to do with the table of finished runs.
namespace kf {

/// Throws bad_input if the request names a task's file, and would take the trials of a namesake too.
void refuse_shared_name(const Snapshot& snapshot, const ArchiveRequest& request);

/// Takes the shapes that have no search left out of the stored results.
PrunePlan::Step plan_run_edits(Database& database, const std::set<Contest>& emptied);

}  // namespace kf
