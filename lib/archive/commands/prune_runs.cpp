#include "archive/commands/prune_runs.hpp"

#include "archive/namesakes.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

/// Returns whether there was any to erase.
bool erase_shapes(Json& holder, Contest contest, const std::set<Contest>& emptied) {
  if (!holder.contains("shapes") || !holder["shapes"].is_array()) return false;
  return std::erase_if(holder["shapes"].get_ref<Json::array_t&>(), [&](const Json& entry) {
           if (!entry.contains("shape")) return false;
           contest.shape = nlohmann::json(entry["shape"]).dump();  // Sorted by name.
           return emptied.contains(contest);
         }) > 0;
}

}  // namespace

void refuse_shared_name(const Snapshot& snapshot, const ArchiveRequest& request) {
  if (!request.search.empty() || !snapshot.is_task_file(request.task)) return;
  const Task task = load_task(request.task);
  const std::vector<fs::path> namesakes = find_namesakes(snapshot.database, task);
  if (namesakes.empty()) return;
  fail_input(
      "{}: {} is named {} too, and its trials would go with these. Choose with --search, or give --task the "
      "name to prune both",
      request.task, namesakes.front().string(), task.name);
}

PrunePlan::Step plan_run_edits(Database& database, const std::set<Contest>& emptied) {
  // The time spares a run that has finished since.
  PrunePlan::Step step{
      "UPDATE runs SET result = ?, history = ? WHERE task = ? AND device = ? AND shapes = ? AND finished_at "
      "= ?",
      {}};
  std::set<std::pair<std::string, std::string>> places;
  for (const Contest& contest : emptied) places.emplace(contest.task, contest.device);
  for (const auto& [task, device] : places) {
    const Contest place{task, device, ""};
    database.run("SELECT result, history, shapes, finished_at FROM runs WHERE task = ? AND device = ?",
                 {task, device}, [&](const Database::Row& row) {
                   Json result = parse_stored(row.text(0));
                   if (!erase_shapes(result, place, emptied)) return;
                   if (result.contains("certificate")) erase_shapes(result["certificate"], place, emptied);
                   Json history = parse_stored(row.text(1));
                   erase_shapes(history, place, emptied);
                   step.keys.push_back(
                       {dump(result), dump(history), place.task, place.device, row.text(2), row.text(3)});
                 });
  }
  return step;
}

}  // namespace kf
