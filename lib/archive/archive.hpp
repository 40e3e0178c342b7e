#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "archive/database.hpp"
#include "base/files.hpp"
#include "base/warnings.hpp"
#include "kf/search_strategy.hpp"
#include "task/verdict.hpp"

namespace kf {

struct StoredBuild {
  std::string description;  ///< A BuildOutput as JSON.
  std::string binary;
};

/// One candidate on one shape and device: the trials that can stand in for each other.
struct SearchRecord {
  std::string check_key;   ///< All that a verdict depends on, but the knobs.
  std::string timing_key;  ///< That, and all that a time depends on.
  std::string task;
  std::string candidate;
  std::string candidate_hash;
  std::string knob_names;  ///< Sorted. Kernels with the same knobs count as similar.
  Sizes shape;
  std::string device;
};

struct StoredTrial {
  std::string knobs;  ///< JSON.
  Verdict verdict = Verdict::correct;
  std::string reason;
  std::optional<double> time_us;
  bool is_thorough = false;  ///< It got a would-be leader's checks.
  std::string limits;        ///< The time limits that a timeout ran into.
};

/// Every trial, in one SQLite file that threads and processes may share. Trouble with the file becomes a
/// warning, never a failure: lookups then miss, and the run goes on in memory.
class Archive {
 public:
  static constexpr std::int64_t default_binary_budget = std::int64_t{1} << 30;

  /// Throws bad_input only if `path` is something that kf must not touch. Beyond `binary_budget` bytes, the
  /// oldest binaries are dropped; trials never are.
  Archive(const fs::path& path, Warnings& warnings, std::int64_t binary_budget = default_binary_budget);

  std::optional<StoredBuild> find_build(const std::string& key);
  void store_build(const std::string& key, const StoredBuild& build);

  void store_search(const SearchRecord& search, std::string_view source);
  /// Replaces what was known of those knob values.
  void store_trial(const SearchRecord& search, const StoredTrial& trial);
  /// In the order first stored.
  std::vector<StoredTrial> trials(const SearchRecord& search);
  /// Other searches of this kernel or similar ones, the nearest first.
  std::vector<Prior> priors(const SearchRecord& search);

  std::string memory(const std::string& key);
  void store_memory(const std::string& key, const std::string& content);

  /// For the stores in other files. Neither runs `body` if the archive is unusable, and a write is one
  /// transaction. Each returns whether `body` ran to its end.
  bool read(const std::function<void(Database&)>& body);
  bool write(const std::function<void(Database&)>& body);
  const fs::path& path() const { return path_; }

 private:
  void attempt(const char* action, const std::function<void()>& body);
  void prune_builds();

  fs::path path_;
  Warnings& warnings_;
  std::int64_t binary_budget_;
  std::mutex mutex_;
  std::unique_ptr<Database> database_;  ///< Null once it has proved unusable.
};

/// $KF_ARCHIVE, or a file in the user's cache folder.
fs::path default_archive_path();

}  // namespace kf
