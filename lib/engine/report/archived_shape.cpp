#include "engine/report/archived_shape.hpp"

#include <algorithm>
#include <map>

#include "base/json_input.hpp"
#include "profile/diagnosis.hpp"

namespace kf {
namespace {

struct ArchivedSearch {
  std::int64_t place = 0;  ///< In the order in which searches were begun.
  std::string check_key, timing_key, name, hash;
  bool is_rewrite = false;
  bool is_start = false;
};

Json parse_archived(const std::string& text) {
  return parse_json_input(text, "the archive");
}

/// Those with trials, the one that was last added to first.
std::vector<ArchivedSearch> find_searches(Database& database, const ShapeQuery& query) {
  std::vector<ArchivedSearch> searches;
  database.run(
      "SELECT searches.rowid, check_key, timing_key, candidate, hash, "
      "  hash IN (SELECT candidate_hash FROM rewrites WHERE task = ?1 AND "
      "    json_extract(record, '$.step') != 'seed'), "
      "  iif(?4 != '', source = ?4, candidate = ?5), "
      "  (SELECT max(rowid) FROM checks WHERE checks.check_key = searches.check_key) AS latest "
      "FROM searches JOIN candidates ON hash = candidate_hash "
      "WHERE task = ?1 AND device = ?2 AND shape = ?3 AND latest IS NOT NULL ORDER BY latest DESC, 1 DESC",
      {query.task, query.device, dump(query.shape), query.start_source, query.start_name},
      [&](const Database::Row& row) {
        searches.push_back({row.integer(0), row.text(1), row.text(2), row.text(3), row.text(4),
                            row.integer(5) != 0, row.integer(6) != 0});
      });
  return searches;
}

/// The starting kernel's search comes first.
std::vector<ArchivedSearch> keep_current(std::vector<ArchivedSearch> searches, const ShapeQuery& query) {
  std::vector<ArchivedSearch> current;
  if (!query.start_source.empty() || !query.start_name.empty()) {
    const auto start = std::ranges::find_if(searches, &ArchivedSearch::is_start);
    if (start == searches.end()) return {};
    current.push_back(*start);
    // A run begins with the starting kernel, so an older search is of an earlier version of the task.
    std::erase_if(searches, [&](const ArchivedSearch& search) {
      return search.place < current[0].place && (search.is_rewrite || !query.has_templates);
    });
  }
  for (ArchivedSearch& search : searches) {
    if (std::ranges::count(current, search.name, &ArchivedSearch::name) == 0)
      current.push_back(std::move(search));
  }
  return current;
}

void read_trials(Database& database, const ArchivedSearch& search, ShapeHistory& history,
                 std::map<std::int64_t, TrialRecord>& in_order) {
  KernelRecord& kernel = history.kernels.emplace_back(KernelRecord{search.name, search.is_rewrite});
  bool is_first = true;
  database.run(
      "SELECT checks.rowid, checks.knobs, verdict, reason, time_us FROM checks "
      "LEFT JOIN timings ON timing_key = ? AND timings.knobs = checks.knobs WHERE check_key = ?",
      {search.timing_key, search.check_key}, [&](const Database::Row& row) {
        const Json knobs = Json::parse(row.text(1), nullptr, false);
        if (!knobs.is_object()) return;
        if (std::exchange(is_first, false)) {
          for (const auto& knob : knobs.items()) kernel.knobs.push_back(knob.key());
        }
        const auto* verdict = std::ranges::find(verdict_names, row.text(2));
        if (verdict == verdict_names.end()) return;
        TrialRecord trial{.kernel = history.kernels.size() - 1,
                          .verdict = static_cast<Verdict>(verdict - verdict_names.begin()),
                          .reason = brief_reason(row.text(3))};
        for (const std::string& name : kernel.knobs) trial.values.push_back(knobs.at(name));
        if (trial.verdict == Verdict::correct && row.real(4) > 0) trial.time_us = row.real(4);
        in_order.emplace(row.integer(0), std::move(trial));
      });
}

ArchivedKernel read_kernel(Database& database, const std::string& hash) {
  ArchivedKernel kernel{hash};
  database.run("SELECT source FROM candidates WHERE hash = ?", {hash},
               [&](const Database::Row& row) { kernel.source = row.text(0); });
  return kernel;
}

/// Empty if none of the conversation's kernels is a current one.
Json read_rewrites(Database& database, const ShapeQuery& query, const std::vector<ArchivedKernel>& kernels) {
  Json rewrites = Json::array();
  bool is_current = false;
  database.run(
      "SELECT record, candidate_hash FROM rewrites WHERE device = ?2 AND conversation = (SELECT conversation "
      "FROM rewrites WHERE task = ?1 AND device = ?2 AND shape = ?3 ORDER BY rowid DESC LIMIT 1) "
      "ORDER BY CAST(name AS INTEGER), rowid",
      {query.task, query.device, dump(query.shape)}, [&](const Database::Row& row) {
        rewrites.push_back(parse_archived(row.text(0)));
        is_current = is_current || std::ranges::count(kernels, row.text(1), &ArchivedKernel::hash) > 0;
      });
  return is_current ? rewrites : Json::array();
}

}  // namespace

ArchivedShape read_archived_shape(Archive& archive, const ShapeQuery& query) {
  ArchivedShape found;
  ShapeHistory& history = found.history;
  history.shape = query.shape;
  std::map<std::int64_t, TrialRecord> in_order;
  bool has_start = false;
  archive.read([&](Database& database) {
    for (const ArchivedSearch& search : keep_current(find_searches(database, query), query)) {
      has_start = has_start || search.is_start;
      found.last_used = std::max(
          found.last_used,
          database.text(
              "SELECT strftime('%Y-%m-%dT%H:%M:%S', used_at, 'unixepoch') FROM uses WHERE timing_key = ?",
              {search.timing_key}));
      found.kernels.push_back(read_kernel(database, search.hash));
      read_trials(database, search, history, in_order);
    }
    found.rewrites = read_rewrites(database, query, found.kernels);
  });
  for (auto& [place, trial] : in_order) history.trials.push_back(std::move(trial));
  const auto baseline = std::ranges::find_if(history.trials, [&](const TrialRecord& trial) {
    return has_start ? trial.kernel == 0 : trial.verdict == Verdict::correct;
  });
  if (baseline != history.trials.end()) {
    history.baseline = baseline - history.trials.begin();
    history.baseline_source = found.kernels[baseline->kernel].source;
  }
  return found;
}

Json find_trial_profile(Archive& archive, const ShapeQuery& query, const std::string& kernel_hash,
                        const Json& knobs) {
  Json profile;
  archive.read([&](Database& database) {
    // The longest is the one with counters, if they were taken.
    database.run(
        "SELECT measurements FROM profiles WHERE candidate_hash = ? AND knobs = ? AND shape = ? AND device = "
        "? ORDER BY length(measurements) DESC LIMIT 1",
        {kernel_hash, dump(knobs), dump(query.shape), query.device}, [&](const Database::Row& row) {
          const Json diagnosis =
              diagnose(parse_archived(row.text(0)).get<Measurements>(), Rulebook::load({}));
          for (const char* key : {"bound", "summary", "roofline", "findings", "missing"})
            profile[key] = diagnosis[key];
        });
  });
  return profile;
}

}  // namespace kf
