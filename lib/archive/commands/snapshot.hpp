#pragma once

#include <functional>
#include <set>

#include "archive/request.hpp"
#include "archive/rows.hpp"
#include "base/json.hpp"

namespace kf {

/// An archive at one moment, for a command to read.
class Snapshot {
 public:
  /// Gives `body` one, and turns the database's errors into the user's.
  static void read(const fs::path& archive, const std::function<void(Snapshot&)>& body);

  /// Throws bad_input for a task or a search that the archive does not have.
  std::vector<const SearchRow*> select(const ArchiveRequest& request) const;
  /// Without the searches that failed before their first trial.
  std::vector<const SearchRow*> select_tried(const ArchiveRequest& request) const;
  bool has_task(const std::string& name) const;
  /// Whether a user's word stands for a file. The name of a task in the archive goes first.
  bool is_task_file(const std::string& given) const;
  bool is_winner(const SearchRow& search, const std::string& knobs) const;
  Json describe(const SearchRow& search, const TrialRow& trial) const;

  const fs::path path;
  Database& database;
  const std::vector<SearchRow> searches;
  const std::vector<WinnerRow> winners;

 private:
  Snapshot(fs::path real_path, Database& opened);
  std::string task_name(const std::string& given) const;

  std::set<std::pair<const SearchRow*, std::string>> winning_trials_;
};

/// JSON from the archive; an empty object if it is damaged.
Json parse_stored(const std::string& text);
/// ISO 8601 in UTC, or null.
Json describe_date(std::optional<double> seconds);
/// With its write-ahead log.
std::int64_t archive_bytes(const fs::path& path);

}  // namespace kf
