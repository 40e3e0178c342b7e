#include "archive/commands/prune_plan.hpp"

#include <algorithm>

#include "archive/commands/lineages.hpp"
#include "archive/commands/prune_runs.hpp"

namespace kf {
namespace {

using Keys = std::vector<std::vector<std::string>>;

class PrunePlanner {
 public:
  PrunePlanner(Snapshot& snapshot, const ArchiveRequest& request)
      : snapshot_(snapshot), request_(request), lineages_(snapshot.database) {
    if (request.has_filter() || request.prunes_all) {
      for (const SearchRow* search : snapshot.select(request)) {
        selected_.insert(search);
        contests_[search->contest];
      }
    }
    for (const SearchRow& search : snapshot.searches) {
      if (const auto contest = contests_.find(search.contest); contest != contests_.end())
        contest->second.push_back(&search);
      if (!selected_.contains(&search)) foreign_checks_.insert(search.check_key);
    }
  }

  PrunePlan plan() && {
    keep_winners();
    plan_winners();
    plan_trials();
    plan_rewrites();
    plan_leftovers();
    Keys binaries;
    if (request_.prunes_binaries)
      snapshot_.database.run("SELECT key FROM builds", {},
                             [&](const Database::Row& row) { binaries.push_back({row.text(0)}); });
    plan_.removed["binaries"] = binaries.size();
    add("DELETE FROM builds WHERE key = ?", std::move(binaries));
    return std::move(plan_);
  }

 private:
  void add(std::string sql, Keys keys) { plan_.steps.push_back({std::move(sql), std::move(keys)}); }

  bool is_spared(const SearchRow& search) const {
    return !request_.prunes_winners || !selected_.contains(&search);
  }
  bool remains(const SearchRow* search) const {
    return !selected_.contains(search) || kept_.contains(search);
  }

  void keep_with_lineage(const SearchRow& search, const std::string& knobs) {
    if (!contests_.contains(search.contest) || !is_spared(search)) return;
    keep(search, knobs);
    for (const RewriteRow* ancestor : lineages_.of(search)) {
      if (!kept_rewrites_.insert(ancestor).second || request_.prunes_winners) continue;
      for (const SearchRow* other : contests_.at(search.contest)) {
        if (other->candidate_hash != ancestor->candidate_hash) continue;
        for (const TrialRow& trial : read_fastest(snapshot_.database, *other, 1)) keep(*other, trial.knobs);
      }
    }
  }

  void keep(const SearchRow& search, const std::string& knobs) {
    if (snapshot_.database.integer("SELECT count(*) FROM checks WHERE check_key = ? AND knobs = ?",
                                   {search.check_key, knobs}) == 0)
      return;
    kept_[&search].insert(knobs);
    kept_checks_[search.check_key].insert(knobs);
  }

  /// The confirmed ones, and each contest's fastest trial: a run that was cut short has confirmed none.
  void keep_winners() {
    for (const WinnerRow& winner : snapshot_.winners) {
      for (const SearchRow* search : winner.searches) keep_with_lineage(*search, winner.knobs);
    }
    for (const auto& [contest, searches] : contests_) {
      const SearchRow* leader = nullptr;
      TrialRow best;
      for (const SearchRow* search : searches) {
        for (const TrialRow& trial : read_fastest(snapshot_.database, *search, 1)) {
          if (leader == nullptr || trial.time_us < best.time_us)
            std::tie(leader, best) = std::tie(search, trial);
        }
      }
      if (leader != nullptr) keep_with_lineage(*leader, best.knobs);
    }
  }

  void plan_winners() {
    Keys winners;
    for (const WinnerRow& winner : snapshot_.winners) {
      const bool is_selected = winner.searches.empty()
                                   ? request_.prunes_all && request_.prunes_winners && !request_.has_filter()
                                   : std::ranges::none_of(winner.searches, [&](const SearchRow* search) {
                                       return is_spared(*search);
                                     });
      if (is_selected) winners.push_back({winner.task_key, winner.device, winner.shape});
    }
    plan_.removed["winners"] = winners.size();
    add("DELETE FROM winners WHERE task_key = ? AND device = ? AND shape = ?", std::move(winners));
  }

  /// Searches on two drivers share their verdicts, which stay while either needs them.
  void plan_trials() {
    Keys timings;
    Keys checks;
    Keys searches;
    std::int64_t trials = 0;
    for (const SearchRow* search : selected_) {
      const auto kept = kept_.find(search);
      const bool is_foreign = foreign_checks_.contains(search->check_key);
      const std::set<std::string>& kept_checks = kept_checks_[search->check_key];
      for (const TrialRow& trial : read_trials(snapshot_.database, *search)) {
        if (kept != kept_.end() && kept->second.contains(trial.knobs)) {
          ++plan_.kept_trials;
          continue;
        }
        const bool loses_verdict = !is_foreign && !kept_checks.contains(trial.knobs);
        timings.push_back({search->timing_key, trial.knobs});
        if (loses_verdict) checks.push_back({search->check_key, trial.knobs});
        if (loses_verdict || trial.time_us || kept == kept_.end()) ++trials;
      }
      if (kept == kept_.end())
        searches.push_back({search->timing_key, is_foreign || !kept_checks.empty() ? "" : search->check_key});
    }
    plan_.removed["trials"] = trials;
    plan_.removed["searches"] = searches.size();
    add("DELETE FROM timings WHERE timing_key = ? AND knobs = ?", std::move(timings));
    add("DELETE FROM checks WHERE check_key = ? AND knobs = ?", std::move(checks));
    add(R"sql(DELETE FROM searches WHERE timing_key = ?1 AND NOT EXISTS (SELECT 1 FROM timings WHERE timing_key = ?1)
              AND NOT EXISTS (SELECT 1 FROM checks WHERE check_key = ?2))sql",
        std::move(searches));
  }

  /// A model's answers cost money, and stay until the last rewrite of their conversation goes.
  void plan_rewrites() {
    Keys rewrites;
    std::set<std::string> conversations;
    std::set<Contest> emptied;
    for (const auto& [contest, searches] : contests_) {
      if (std::ranges::all_of(searches, [&](const SearchRow* search) { return selected_.contains(search); }))
        emptied.insert(contest);
    }
    for (const RewriteRow& rewrite : lineages_.all()) {
      if (!emptied.contains(rewrite.contest) || kept_rewrites_.contains(&rewrite)) continue;
      rewrites.push_back({rewrite.conversation, rewrite.contest.device, rewrite.name});
      conversations.insert(rewrite.conversation);
    }
    Keys exchanges;
    for (const std::string& conversation : conversations) exchanges.push_back({conversation});
    plan_.removed["rewrites"] = rewrites.size();
    add("DELETE FROM rewrites WHERE conversation = ? AND device = ? AND name = ?", std::move(rewrites));
    add("DELETE FROM exchanges WHERE conversation = ?1 AND NOT EXISTS (SELECT 1 FROM rewrites WHERE "
        "conversation = ?1)",
        std::move(exchanges));
  }

  /// What only the deleted trials and searches used.
  void plan_leftovers() {
    Keys profiles;
    snapshot_.database.run(
        "SELECT key, task, device, shape, candidate_hash, knobs FROM profiles", {},
        [&](const Database::Row& row) {
          const auto contest = contests_.find({row.text(1), row.text(2), row.text(3)});
          const auto needs_it = [&](const SearchRow* search) {
            return search->candidate_hash == row.text(4) && remains(search) &&
                   (!selected_.contains(search) || kept_.at(search).contains(row.text(5)));
          };
          if (contest != contests_.end() && std::ranges::none_of(contest->second, needs_it))
            profiles.push_back({row.text(0)});
        });
    add("DELETE FROM profiles WHERE key = ?", std::move(profiles));
    Keys uses;
    Keys sources;
    std::set<std::vector<std::string>> runs;
    for (const SearchRow* search : selected_) {
      if (remains(search)) continue;
      uses.push_back({search->timing_key});
      sources.push_back({search->candidate_hash});
      runs.insert({search->contest.task, search->contest.device});
    }
    add("DELETE FROM uses WHERE timing_key = ?1 AND NOT EXISTS (SELECT 1 FROM searches WHERE timing_key = "
        "?1)",
        std::move(uses));
    add("DELETE FROM candidates WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM searches WHERE candidate_hash "
        "= ?1)",
        std::move(sources));
    add("DELETE FROM runs WHERE task = ?1 AND device = ?2 AND NOT EXISTS (SELECT 1 FROM searches WHERE task "
        "= ?1 AND device = ?2)",
        {runs.begin(), runs.end()});
    std::set<Contest> emptied;
    for (const auto& [contest, searches] : contests_) {
      if (std::ranges::none_of(searches, [&](const SearchRow* search) { return remains(search); }))
        emptied.insert(contest);
    }
    plan_.steps.push_back(plan_run_edits(snapshot_.database, emptied));
  }

  Snapshot& snapshot_;
  const ArchiveRequest& request_;
  const Lineages lineages_;
  std::set<const SearchRow*> selected_;
  std::map<Contest, std::vector<const SearchRow*>>
      contests_;                                            ///< All searches of each that has a selected one.
  std::set<std::string> foreign_checks_;                    ///< The check keys of the searches not selected.
  std::map<const SearchRow*, std::set<std::string>> kept_;  ///< Knobs.
  std::map<std::string, std::set<std::string>> kept_checks_;
  std::set<const RewriteRow*> kept_rewrites_;
  PrunePlan plan_;
};

}  // namespace

PrunePlan plan_prune(Snapshot& snapshot, const ArchiveRequest& request) {
  refuse_shared_name(snapshot, request);
  return PrunePlanner(snapshot, request).plan();
}

}  // namespace kf
