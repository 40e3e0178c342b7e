#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "llm/exchange_folder.hpp"
#include "llm/model_spec.hpp"

namespace kf {

/// Where a run's exchanges are kept and found again: the archive, the folder of `folder:`, and what `replay:`
/// names. A run that only replays neither reads nor adds to the archive's own exchanges.
class ExchangeLog {
 public:
  ExchangeLog(const std::vector<ModelSpec>& specs, bool has_live_model, Archive& archive, Warnings& warnings);

  /// By number, failures included. Where the places disagree, no answer is dropped.
  std::vector<Exchange> load(const std::string& conversation);
  /// Gives it the next number, and stores it.
  void add(Exchange& exchange);
  void update(const Exchange& exchange);
  /// Puts the question in the folder of `folder:`, unless it is there.
  void post(const Exchange& exchange) const;

  const std::optional<ExchangeFolder>& folder() const { return folder_; }

 private:
  std::vector<Exchange> read_replay(const fs::path& path, const std::string& conversation);
  void merge(Exchange found, std::map<std::int64_t, Exchange>& known, std::vector<Exchange>& displaced);

  Archive& archive_;
  Warnings& warnings_;
  bool uses_archive_;
  std::optional<ExchangeFolder> folder_;
  std::vector<fs::path> replays_;
  std::map<std::string, std::int64_t> last_numbers_;
};

}  // namespace kf
