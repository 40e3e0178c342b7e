#include <algorithm>

#include "archive/commands/commands.hpp"
#include "archive/commands/lineages.hpp"
#include "archive/commands/versions.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

/// What the latest finished run returned for this shape, or null.
Json describe_last_run(Database& database, const Contest& contest) {
  const nlohmann::json wanted = parse_stored(contest.shape);
  Json last;
  database.run(
      "SELECT finished_at, result FROM runs WHERE task = ? AND device = ? ORDER BY finished_at, rowid",
      {contest.task, contest.device}, [&](const Database::Row& row) {
        const Json result = parse_stored(row.text(1));
        if (!result.contains("shapes")) return;
        for (const Json& shape : result["shapes"]) {
          if (!shape.contains("shape") || nlohmann::json(shape["shape"]) != wanted ||
              !shape.contains("candidate") || !shape.contains("knobs"))
            continue;
          last = {{"finished_at", row.text(0)}, {"candidate", shape["candidate"]}, {"knobs", shape["knobs"]}};
        }
      });
  return last;
}

Json describe_contest(Snapshot& snapshot, const Versions& versions,
                      const std::vector<const SearchRow*>& searches, std::size_t limit) {
  std::vector<std::pair<const SearchRow*, TrialRow>> fastest;
  std::map<std::string, std::int64_t> verdicts;
  Json failures = Json::array();
  std::int64_t trials = 0;
  for (const SearchRow* search : searches) {
    for (TrialRow& trial : read_trials(snapshot.database, *search)) {
      ++trials;
      if (++verdicts[trial.verdict] == 1 && trial.verdict != "correct")
        failures.push_back(versions.describe(*search, trial));
      if (trial.time_us) fastest.emplace_back(search, std::move(trial));
    }
  }
  std::ranges::stable_sort(fastest, {}, [](const auto& each) { return each.second.time_us; });
  Json best = Json::array();
  // Faster trials of outdated searches must not crowd out the present ones.
  std::size_t present = 0;
  bool is_in_doubt = false;
  for (const auto& [search, trial] : fastest) {
    const bool is_present_leader = present < limit && versions.outdated(*search).is_null();
    present += is_present_leader ? 1 : 0;
    if (best.size() >= limit && !is_present_leader && !snapshot.is_winner(*search, trial.knobs)) continue;
    is_in_doubt |= !best.emplace_back(versions.describe(*search, trial)).value("winner_is_certain", true);
  }
  const Contest& contest = searches.front()->contest;
  Json json{{"task", contest.task}, {"device", contest.device}, {"shape", parse_stored(contest.shape)},
            {"trials", trials},     {"verdicts", verdicts},     {"best", best},
            {"failures", failures}};
  if (is_in_doubt) json["last_run"] = describe_last_run(snapshot.database, contest);
  return json;
}

Json show_searches(Snapshot& snapshot, const ArchiveRequest& request, const std::optional<Task>& task) {
  std::map<Contest, std::vector<const SearchRow*>> contests;
  for (const SearchRow* search : snapshot.select_tried(request)) contests[search->contest].push_back(search);
  const Versions versions(snapshot, task);
  Json shapes = Json::array();
  for (const auto& [contest, searches] : contests)
    shapes.push_back(describe_contest(snapshot, versions, searches, request.limit));
  // As text, 1024 would come before 64.
  std::ranges::stable_sort(shapes.get_ref<Json::array_t&>(), [](const Json& one, const Json& other) {
    return one["device"] != other["device"] ? one["device"] < other["device"] : one["shape"] < other["shape"];
  });
  return {{"format", 1}, {"shapes", shapes}, {"read_task_file", task.has_value()}};
}

/// `ending` is the start of the id's second half, with the dash.
Json show_trial(Snapshot& snapshot, const SearchRow& search, const std::string& ending) {
  const std::string id = search.id() + ending;
  std::vector<TrialRow> trials = read_trials(snapshot.database, search);
  std::erase_if(trials, [&](const TrialRow& trial) { return !search.trial_id(trial.knobs).starts_with(id); });
  if (trials.size() != 1) {
    fail_input("{}: the search {} has {} that begins with {}", snapshot.path.string(), search.id(),
               trials.empty() ? "no trial with an id" : "several trials with an id", id);
  }
  Json result{{"format", 1}};
  result.update(Versions(snapshot, std::nullopt).describe(search, trials.front()));
  result["source"] =
      snapshot.database.text("SELECT source FROM candidates WHERE hash = ?", {search.candidate_hash});
  result["lineage"] = Json::array();
  const Lineages lineages(snapshot.database);
  for (const RewriteRow* rewrite : lineages.of(search)) result["lineage"].push_back(rewrite->record);
  return result;
}

Json show_named(Snapshot& snapshot, const std::string& name, ArchiveRequest request) {
  const bool is_file = snapshot.is_task_file(name);
  const std::string id = name.substr(0, name.find('-'));
  const auto has_id = [&](const SearchRow& search) { return search.timing_key.starts_with(id); };
  if (snapshot.has_task(name) || is_file || id.empty() || std::ranges::none_of(snapshot.searches, has_id)) {
    request.task = name;
    return show_searches(snapshot, request, is_file ? std::optional(load_task(name)) : std::nullopt);
  }
  request.search = id;
  if (name == id) return show_searches(snapshot, request, std::nullopt);
  return show_trial(snapshot, *snapshot.select({.search = id}).front(), name.substr(id.size()));
}

}  // namespace

Json show_archive(const fs::path& archive, const std::string& name, const ArchiveRequest& request) {
  if (name.empty()) fail_input("name a task, a search or a trial; `kf archive list` gives the tasks");
  Json result;
  Snapshot::read(archive, [&](Snapshot& snapshot) { result = show_named(snapshot, name, request); });
  return result;
}

}  // namespace kf
