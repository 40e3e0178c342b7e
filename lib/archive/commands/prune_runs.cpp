#include "archive/commands/prune_runs.hpp"

#include "base/error.hpp"
#include "task/task.hpp"

namespace kf {
namespace {

bool names_task(const fs::path& file, const std::string& name) {
  try {
    return load_task(file).name == name;
  } catch (const Error&) {
    return false;  // It has moved.
  }
}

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

void refuse_shared_name(const Snapshot& snapshot, const std::string& task) {
  std::error_code ignored;
  if (snapshot.has_task(task) || !fs::is_regular_file(task, ignored)) return;
  const std::string name = load_task(task).name;
  std::vector<fs::path> files;
  snapshot.database.run(
      "SELECT DISTINCT value FROM runs, json_each(shapes) WHERE task = ? AND json_valid(shapes) AND type = "
      "'text'",
      {name}, [&](const Database::Row& row) { files.emplace_back(row.text(0)); });
  for (const fs::path& file : files) {
    if (fs::equivalent(file, task, ignored) || !names_task(file, name)) continue;
    fail_input(
        "{}: {} is named {} too, and its trials would go with these. Choose with --search, or give --task "
        "the "
        "name to prune both",
        task, file.string(), name);
  }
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
