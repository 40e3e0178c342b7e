#include "task/headers.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/limits.hpp"

namespace kf {

fs::path find_header(const IncludeTarget& target, const fs::path& folder,
                     const std::vector<fs::path>& include) {
  std::vector<fs::path> folders = include;
  if (target.is_quoted && !folder.empty()) folders.insert(folders.begin(), folder);
  for (const fs::path& candidate : folders) {
    std::error_code error;
    fs::path path = fs::absolute(candidate / target.path, error).lexically_normal();
    if (fs::is_regular_file(path, error)) return path;
  }
  return {};
}

HeaderFiles collect_headers(const SourceText& source, const std::vector<fs::path>& include) {
  HeaderFiles headers;
  std::size_t bytes = 0;
  std::vector<std::pair<std::string_view, fs::path>> pending{{source.text, source.folder}};
  while (!pending.empty()) {
    const auto [text, folder] = pending.back();
    pending.pop_back();
    const ScannedSource scanned(text);
    for (const PreprocessorLine& line : scanned.preprocessor) {
      const std::optional<IncludeTarget> target = line.include();
      const fs::path path = target ? find_header(*target, folder, include) : fs::path();
      if (path.empty() || headers.contains(path.string())) continue;
      const std::string& content = headers[path.string()] = read_text(path, limits::source_bytes);
      bytes += content.size();
      if (headers.size() > limits::header_files || bytes > limits::all_header_bytes) {
        fail_input("{}: its headers exceed the limit of {} files or {} bytes", source.name,
                   limits::header_files, limits::all_header_bytes);
      }
      pending.emplace_back(content, path.parent_path());
    }
  }
  return headers;
}

}  // namespace kf
