#include "archive/schema.hpp"

#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "base/error.hpp"

namespace kf {
namespace {

constexpr std::int64_t application_id = 0x6b666172;  // "kfar"

constexpr const char* format_1 = R"sql(
CREATE TABLE builds (key TEXT PRIMARY KEY, bytes INTEGER NOT NULL, description TEXT NOT NULL, binary BLOB NOT NULL);
CREATE INDEX builds_by_size ON builds (bytes);
CREATE TABLE candidates (hash TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE searches (timing_key TEXT PRIMARY KEY, check_key TEXT NOT NULL, task TEXT NOT NULL,
                       candidate TEXT NOT NULL, candidate_hash TEXT NOT NULL, knob_names TEXT NOT NULL,
                       shape TEXT NOT NULL, device TEXT NOT NULL);
CREATE INDEX searches_by_knobs ON searches (knob_names);
CREATE TABLE checks (check_key TEXT NOT NULL, knobs TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL,
                     thorough INTEGER NOT NULL, limits TEXT NOT NULL, PRIMARY KEY (check_key, knobs));
CREATE TABLE timings (timing_key TEXT NOT NULL, knobs TEXT NOT NULL, time_us REAL NOT NULL,
                      PRIMARY KEY (timing_key, knobs));
CREATE TABLE memories (key TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE VIEW trial_results AS
  SELECT task, candidate, shape, checks.knobs, verdict, reason, iif(verdict = 'correct', time_us, NULL) AS time_us,
         device, candidate_hash, searches.timing_key, thorough, limits
  FROM searches JOIN checks USING (check_key)
  LEFT JOIN timings ON timings.timing_key = searches.timing_key AND timings.knobs = checks.knobs
  ORDER BY checks.rowid;
)sql";

constexpr const char* format_2 = R"sql(
CREATE INDEX searches_by_task ON searches (task);
CREATE TABLE profiles (key TEXT PRIMARY KEY, task TEXT NOT NULL, candidate TEXT NOT NULL, candidate_hash TEXT NOT NULL,
                       knobs TEXT NOT NULL, shape TEXT NOT NULL, device TEXT NOT NULL, bound TEXT NOT NULL,
                       findings TEXT NOT NULL, measurements TEXT NOT NULL);
CREATE TABLE rewrites (conversation TEXT NOT NULL, device TEXT NOT NULL, name TEXT NOT NULL, task TEXT NOT NULL,
                       shape TEXT NOT NULL, parent TEXT NOT NULL, candidate_hash TEXT NOT NULL, record TEXT NOT NULL,
                       PRIMARY KEY (conversation, device, name));
CREATE TABLE exchanges (conversation TEXT NOT NULL, number INTEGER NOT NULL, model TEXT NOT NULL, outcome TEXT NOT NULL,
                        answer TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (conversation, number));
CREATE TABLE winners (task_key TEXT NOT NULL, device TEXT NOT NULL, shape TEXT NOT NULL, content TEXT NOT NULL,
                      PRIMARY KEY (task_key, device, shape));
CREATE TABLE missed_sizes (task_key TEXT NOT NULL, shape TEXT NOT NULL, PRIMARY KEY (task_key, shape));
)sql";

/// Each script takes an archive from the format before it. A released one never changes.
constexpr std::array migrations{format_1, format_2};
constexpr std::int64_t schema_version = std::ssize(migrations);

void migrate(Database& database) {
  database.transact([&] {
    // Another process may have got there first.
    std::int64_t version = database.integer("PRAGMA user_version");
    for (; version < schema_version; ++version) database.run_script(migrations.at(version));
    database.run_script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, version).c_str());
  });
}

/// WAL needs shared memory, which network file systems do not keep coherent.
bool is_on_local_disk(const fs::path& folder) {
  // NFS, SMB, CIFS, SMB2, FUSE, 9P, Lustre, GPFS, Ceph, AFS, BeeGFS.
  constexpr auto remote =
      std::to_array<std::uint32_t>({0x6969, 0x517b, 0xff534d42, 0xfe534d42, 0x65735546, 0x01021997,
                                    0x0bd00bd0, 0x47504653, 0x00c36400, 0x5346414f, 0x19830326});
  struct statfs system{};
  return ::statfs(folder.c_str(), &system) == 0 &&
         std::ranges::find(remote, static_cast<std::uint32_t>(system.f_type)) == remote.end();
}

/// An archive whose very header is damaged can be told from a mistyped path by its name alone.
bool is_foreign(const fs::path& path) {
  const std::string extension = path.extension().string();
  if (extension == ".db" || extension.starts_with(".sqlite")) return false;
  std::string opening(6, '\0');
  std::ifstream file(path, std::ios::binary);
  return file.read(opening.data(), std::ssize(opening)).gcount() > 0 && opening != "SQLite";
}

/// Changing the journal mode does not wait for other connections. If it keeps failing, the old mode works
/// too.
void prefer_wal(Database& database) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    try {
      database.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
      return;
    } catch (const DatabaseError&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
}

}  // namespace

std::unique_ptr<Database> open_archive_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored))
    fail_input("{}: the archive must be a file, and this is a folder", path.string());
  if (is_foreign(path)) fail_input("{}: this file is not a kf archive; name another", path.string());
  fs::create_directories(path.parent_path(), ignored);
  auto database = std::make_unique<Database>(path.string());
  if (database->integer("SELECT count(*) FROM sqlite_master") == 0) migrate(*database);
  if (database->integer("PRAGMA application_id") != application_id) {
    fail_input("{}: this database is not a kf archive; name another file", path.string());
  }
  const std::int64_t version = database->integer("PRAGMA user_version");
  if (version < 1 || version > schema_version) {
    fail_input("{}: the archive has format {}, and this kf reads format {}; upgrade kf, or name another file",
               path.string(), version, schema_version);
  }
  if (version < schema_version) migrate(*database);
  if (is_on_local_disk(path.parent_path())) prefer_wal(*database);
  return database;
}

fs::path set_aside(const fs::path& path) {
  std::error_code error;
  std::string target;
  for (int number = 1; target.empty() || fs::exists(target, error); ++number) {
    target = fmt::format("{}.corrupt-{}", path.string(), number);
  }
  fs::rename(path, target, error);
  if (error) throw DatabaseError(false, "it is corrupt, and cannot be set aside: " + error.message());
  for (const char* suffix : {"-wal", "-shm", "-journal"})
    fs::rename(path.string() + suffix, target + suffix, error);
  return target;
}

}  // namespace kf
