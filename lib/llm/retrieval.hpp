#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/warnings.hpp"
#include "kf/device_info.hpp"

namespace kf {

class Archive;
class Database;

struct Passage {
  std::string title;
  std::string origin;  ///< "kf's notes", a document's file name, or "past winner".
  std::string text;    ///< Markdown.
};

/// Full-text search over kf's optimization notes, the user's documents and past winners. Safe to share
/// between threads.
class Retrieval {
 public:
  /// Indexes the notes that apply to `language`, and `documents`: text files, or folders of them. Throws
  /// bad_input for a path that cannot be read.
  Retrieval(Language language, const std::vector<fs::path>& documents, Warnings& warnings);
  ~Retrieval();

  /// Adds the notes on CuTe, if kernels can include it from one of these folders.
  void add_library_notes(const std::vector<fs::path>& include);
  /// Adds the fastest checked kernel of each task in the archive but `own_task`.
  void add_past_winners(Archive& archive, const std::string& own_task);

  /// The best matches for any text, such as a task's name, findings, an error or a kernel, the best first.
  /// Their texts hold at most `max_bytes` together.
  std::vector<Passage> search(std::string_view query, std::size_t max_count = 4,
                              std::size_t max_bytes = 8000) const;

 private:
  void add(const Passage& passage);
  void add_notes(const std::string& file);

  Language language_;
  mutable std::mutex mutex_;
  std::unique_ptr<Database> index_;
};

}  // namespace kf
