#include "task/drafting/include_folders.hpp"

#include "task/headers.hpp"
#include "task/words.hpp"

namespace kf::drafting {
namespace {

/// Where projects keep shared headers, the nearest first. The climb ends at the top of a repository.
std::vector<fs::path> likely_folders(fs::path folder) {
  constexpr int most_levels = 4;
  std::vector<fs::path> folders;
  std::error_code error;
  for (int level = 0; level < most_levels && !is_one_of(folder.string(), {"/", "/usr", "/usr/local"});
       ++level) {
    folders.push_back(folder);
    for (const char* name : {"include", "inc", "common", "Common", "src"}) folders.push_back(folder / name);
    if (fs::exists(folder / ".git", error)) break;
    folder = folder.parent_path();
  }
  return folders;
}

/// The first of `likely` that holds a header which `text` includes and `found` lacks; or null.
const fs::path* folder_for_missing_header(std::string_view text, const fs::path& own_folder,
                                          const std::vector<fs::path>& found,
                                          const std::vector<fs::path>& likely) {
  const ScannedSource scanned(text);
  for (const PreprocessorLine& line : scanned.preprocessor) {
    const std::optional<IncludeTarget> target = line.include();
    if (!target || !find_header(*target, own_folder, found).empty()) continue;
    for (const fs::path& folder : likely) {
      if (!find_header(*target, {}, {folder}).empty()) return &folder;
    }
  }
  return nullptr;
}

}  // namespace

std::vector<fs::path> guess_include_folders(const SourceText& source) {
  const std::vector<fs::path> likely = likely_folders(source.folder);
  std::vector<fs::path> found;
  while (true) {
    const fs::path* next = folder_for_missing_header(source.text, source.folder, found, likely);
    for (const auto& [path, text] : next != nullptr ? HeaderFiles() : collect_headers(source, found)) {
      if (next == nullptr)
        next = folder_for_missing_header(text, fs::path(path).parent_path(), found, likely);
    }
    if (next == nullptr) return found;
    found.push_back(*next);
  }
}

}  // namespace kf::drafting
