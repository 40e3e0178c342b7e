// The connection, and what is done when it fails.
#include "archive/archive.hpp"

#include "archive/merge.hpp"
#include "archive/salvage.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

namespace kf {

fs::path archive_path(const fs::path& chosen) {
  if (!chosen.empty()) return chosen;
  const auto named = environment_value("KF_ARCHIVE");
  return named ? fs::path(*named) : cache_folder() / "archive.db";
}

Archive::Archive(const fs::path& path, Warnings& warnings, std::int64_t binary_budget)
    : path_(real_archive_path(path)), warnings_(warnings) {
  const std::optional<fs::path> corrupt = awaiting_rescue(path_);
  attempt("open", [&] { connect(); });
  if (is_writable_ && corrupt) {
    attempt("open", [&] {
      rescue(*corrupt, fmt::format("{}: an earlier run set the corrupt archive aside as {}", path_.string(),
                                   corrupt->filename().string()));
    });
  }
  if (is_writable_) trim_builds(binary_budget);
}

Archive::Archive(const fs::path& path, Warnings& warnings, ReadOnly /*tag*/)
    : path_(real_archive_path(path)), warnings_(warnings), may_write_(false) {
  try {
    database_ = open_archive_to_read(path_);
  } catch (const DatabaseError& error) {
    fail_archive(path_, "read", error);
  }
}

Archive::~Archive() {
  next_connection_ = {};
  try {
    if (!unsaved_.empty()) write_trials(unsaved_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): their first failure was reported.
  }
}

void Archive::connect() {
  database_.reset();
  is_writable_ = false;
  next_connection_ = after_seconds(1);
  try {
    database_ = open_archive_to_write(path_, &identity_);
    is_writable_ = true;
  } catch (const DatabaseError& error) {
    if (error.is_corrupt || !identity_) throw;
    database_ = open_archive_to_read(path_);
    warnings_.add(
        fmt::format("{}: cannot write the archive: {}; its trials are used, but new ones may not be saved",
                    path_.string(), error.what()));
  }
}

void Archive::repair(const std::string& cause) {
  if (database_) database_->leave_untouched();
  database_.reset();
  is_writable_ = false;
  const std::optional<fs::path> corrupt = set_aside(path_, identity_);
  if (!corrupt) return connect();  // Another run got there first.
  rescue(*corrupt, fmt::format("{}: the archive is corrupt ({}); it was set aside as {}", path_.string(),
                               cause, corrupt->filename().string()));
}

void Archive::rescue(const fs::path& corrupt, const std::string& notice) {
  try {
    if (!is_writable_) database_ = open_archive_to_write(path_, &identity_);
    is_writable_ = true;
    const std::unique_ptr<Database> rescued = salvage(corrupt);
    merge_rows(*database_, *rescued, warnings_);
    if (awaiting_rescue(path_) == corrupt) end_rescue(path_);
    warnings_.add(fmt::format("{}, and a new one has the {} trials that could be read{}", notice,
                              rescued->integer("SELECT count(*) FROM checks"),
                              describe_lost_searches(*rescued)));
  } catch (const DatabaseError& error) {
    warnings_.add(fmt::format("{}. Its trials could not be copied ({}); the next run tries again", notice,
                              error.what()));
  }
}

bool Archive::attempt(const char* action, const std::function<void()>& step) {
  const std::scoped_lock lock(mutex_);
  const auto warn = [&](const std::exception& error) {
    warnings_.add(fmt::format("{}: cannot {} the archive: {}{}", path_.string(), action, error.what(),
                              may_write_ ? "; the run goes on, but may not be saved" : ""));
    return false;
  };
  try {
    try {
      step();
    } catch (const DatabaseError& error) {
      // A connection that only reads may hold no locks, and so mistake another's write for damage.
      if (!error.is_corrupt || (database_ && !is_writable_)) throw;
      repair(error.what());
      if (!database_) return false;
      step();
    }
    return true;
  } catch (const DatabaseError& error) {
    return warn(error);
  } catch (const Json::exception& error) {
    return warn(error);
  }
}

bool Archive::is_replaced() const {
  return identify_file(path_) != identity_;
}

void Archive::reconnect() {
  try {
    connect();
  } catch (const Error& error) {
    warnings_.add(error.what());  // Such as a later kf's archive in this one's place.
  }
}

bool Archive::read(const std::function<void(Database&)>& body) {
  const std::scoped_lock lock(mutex_);
  if (is_writable_ && is_replaced() && identify_file(path_)) attempt("open", [&] { reconnect(); });
  return database_ && attempt("read", [&] { body(*database_); });
}

bool Archive::write(const std::function<void(Database&)>& body) {
  const std::scoped_lock lock(mutex_);
  if (!may_write_ || (!is_writable_ && Clock::now() < next_connection_)) return false;
  // What is written to a file that another run has set aside, or a user has deleted, is lost.
  const auto store = [&] {
    for (int tries = 0; tries < 3; ++tries) {
      if (!is_writable_ || is_replaced()) reconnect();
      if (!is_writable_) return;
      database_->transact([&] { body(*database_); });
      if (!is_replaced()) return;
    }
    throw DatabaseError(false, "it keeps being replaced");
  };
  return attempt(database_ ? "write" : "open", store) && is_writable_;
}

}  // namespace kf
