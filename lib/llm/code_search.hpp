#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace kf {

/// The folders to put on a task's include path, so that <cute/tensor.hpp> is found, given a checkout of
/// CUTLASS, an installation's prefix or an include folder. None for an empty path. Throws bad_input for a
/// missing one.
std::vector<fs::path> cutlass_include_folders(const fs::path& folder);

/// Lets a model search and read the headers under a folder, and nothing else. Both return text for the next
/// prompt, of at most about `max_bytes`; a bad request gets text that says what was wrong. Safe to share
/// between threads.
class CodeSearch {
 public:
  /// Takes what `cutlass_include_folders` takes. Throws bad_input if it holds no headers.
  explicit CodeSearch(const fs::path& folder);

  /// The lines that hold every word of `query`, as "path:line: text", definitions first.
  std::string search(std::string_view query, std::size_t max_bytes = 4000) const;
  /// `path` is written as in an #include. Lines count from 1.
  std::string read(std::string_view path, std::size_t first_line = 1, std::size_t line_count = 200,
                   std::size_t max_bytes = 12000) const;

 private:
  std::map<std::string, fs::path, std::less<>> files_;
};

}  // namespace kf
