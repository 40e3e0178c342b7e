#include "archive/archive.hpp"

#include <algorithm>

#include "archive/schema.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

namespace kf {
namespace {

constexpr std::size_t largest_binary = std::size_t{32} << 20;

StoredTrial read_trial(const Database::Row& row) {
  const auto* verdict = std::ranges::find(verdict_names, row.text(1));
  if (verdict == verdict_names.end()) throw DatabaseError(true, "a trial has an unknown verdict");
  return {row.text(0),         static_cast<Verdict>(verdict - verdict_names.begin()),
          row.text(2),         row.real(3),
          row.integer(4) != 0, row.text(5)};
}

}  // namespace

fs::path default_archive_path() {
  const auto chosen = environment_value("KF_ARCHIVE");
  return chosen ? fs::path(*chosen) : cache_folder() / "archive.db";
}

Archive::Archive(const fs::path& path, Warnings& warnings, std::int64_t binary_budget)
    : path_(fs::absolute(path)), warnings_(warnings), binary_budget_(binary_budget) {
  attempt("open", [&] { database_ = open_archive_file(path_); });
  prune_builds();
}

void Archive::attempt(const char* action, const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  const auto warn = [&](const std::exception& error) {
    warnings_.add(fmt::format("{}: cannot {} the archive: {}; the run goes on, but may not be saved",
                              path_.string(), action, error.what()));
  };
  try {
    try {
      body();
    } catch (const DatabaseError& error) {
      if (!error.is_corrupt) throw;
      database_.reset();
      warnings_.add(
          fmt::format("{}: the archive is corrupt ({}); it was set aside as {}, and a new one begun",
                      path_.string(), error.what(), set_aside(path_).filename().string()));
      database_ = open_archive_file(path_);
    }
  } catch (const DatabaseError& error) {
    warn(error);
  } catch (const Json::exception& error) {
    warn(error);
  }
}

bool Archive::read(const std::function<void(Database&)>& body) {
  bool is_done = false;
  attempt("read", [&] {
    if (!database_) return;
    body(*database_);
    is_done = true;
  });
  return is_done;
}

bool Archive::write(const std::function<void(Database&)>& body) {
  bool is_done = false;
  attempt("write", [&] {
    if (!database_) return;
    database_->transact([&] { body(*database_); });
    is_done = true;
  });
  return is_done;
}

void Archive::prune_builds() {
  std::int64_t total = 0;
  read([&](Database& database) { total = database.integer("SELECT coalesce(sum(bytes), 0) FROM builds"); });
  if (total <= binary_budget_) return;
  write([&](Database& database) {
    database.run(
        "DELETE FROM builds WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, sum(bytes) OVER (ORDER BY "
        "rowid DESC) AS "
        "newer FROM builds) WHERE newer > ?)",
        {binary_budget_ / 4 * 3});
  });
}

std::optional<StoredBuild> Archive::find_build(const std::string& key) {
  std::optional<StoredBuild> build;
  read([&](Database& database) {
    database.run("SELECT description, binary FROM builds WHERE key = ?", {key},
                 [&](const Database::Row& row) { build = {row.text(0), row.text(1)}; });
  });
  return build;
}

void Archive::store_build(const std::string& key, const StoredBuild& build) {
  if (build.binary.size() > largest_binary) return;
  write([&](Database& database) {
    database.run("INSERT OR REPLACE INTO builds VALUES (?, ?, ?, ?)",
                 {key, std::ssize(build.binary) + std::ssize(build.description), build.description,
                  Database::Bytes{build.binary}});
  });
}

void Archive::store_search(const SearchRecord& search, std::string_view source) {
  write([&](Database& database) {
    database.run("INSERT OR IGNORE INTO candidates VALUES (?, ?)", {search.candidate_hash, source});
    database.run("INSERT OR IGNORE INTO searches VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                 {search.timing_key, search.check_key, search.task, search.candidate, search.candidate_hash,
                  search.knob_names, dump(search.shape), search.device});
  });
}

void Archive::store_trial(const SearchRecord& search, const StoredTrial& trial) {
  write([&](Database& database) {
    database.run(
        "INSERT INTO checks VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET verdict = ?3, reason = "
        "?4, "
        "thorough = ?5, limits = ?6",
        {search.check_key, trial.knobs, to_string(trial.verdict), trial.reason,
         std::int64_t{trial.is_thorough ? 1 : 0}, trial.limits});
    if (trial.time_us) {
      database.run("INSERT OR REPLACE INTO timings VALUES (?, ?, ?)",
                   {search.timing_key, trial.knobs, *trial.time_us});
    }
  });
}

std::vector<StoredTrial> Archive::trials(const SearchRecord& search) {
  std::vector<StoredTrial> found;
  read([&](Database& database) {
    database.run(
        "SELECT checks.knobs, verdict, reason, time_us, thorough, limits FROM checks LEFT JOIN timings ON "
        "timing_key = ? AND "
        "timings.knobs = checks.knobs WHERE check_key = ? ORDER BY checks.rowid",
        {search.timing_key, search.check_key},
        [&](const Database::Row& row) { found.push_back(read_trial(row)); });
  });
  return found;
}

std::string Archive::memory(const std::string& key) {
  std::string content;
  read([&](Database& database) {
    database.run("SELECT content FROM memories WHERE key = ?", {key},
                 [&](const Database::Row& row) { content = row.text(0); });
  });
  return content;
}

void Archive::store_memory(const std::string& key, const std::string& content) {
  write([&](Database& database) {
    database.run("INSERT OR REPLACE INTO memories VALUES (?, ?)", {key, Database::Bytes{content}});
  });
}

}  // namespace kf
