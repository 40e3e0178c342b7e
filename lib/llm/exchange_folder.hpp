#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/warnings.hpp"
#include "llm/exchange.hpp"

namespace kf {

/// Exchanges as files: ID.prompt.md to read, ID.answer.md to write, and ID.json with the rest. A folder is
/// enough to resume or replay a search, without its archive.
class ExchangeFolder {
 public:
  explicit ExchangeFolder(const fs::path& path) : path_(fs::absolute(path).lexically_normal()) {}

  const fs::path& path() const { return path_; }
  fs::path prompt_file(const std::string& id) const { return path_ / (id + ".prompt.md"); }
  fs::path answer_file(const std::string& id) const { return path_ / (id + ".answer.md"); }
  bool holds(const std::string& id) const;

  /// Throws bad_input if the folder cannot be written.
  void write_question(const Exchange& exchange) const;
  void write_answer(const Exchange& exchange) const;

  std::vector<std::string> conversations() const;
  /// As they were written, so without their answers. A damaged one is left out, with a warning.
  std::vector<Exchange> questions(const std::string& conversation, Warnings& warnings) const;
  /// What the answer file holds now; empty if there is none.
  std::optional<LlmReply> read_answer(const std::string& id) const;

 private:
  fs::path record_file(const std::string& id) const { return path_ / (id + ".json"); }
  std::vector<std::string> ids() const;

  fs::path path_;
};

}  // namespace kf
