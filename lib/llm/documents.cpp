#include "llm/documents.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kf {
namespace {

constexpr std::size_t usual_passage_bytes = 2000;
constexpr std::size_t longest_passage_bytes = 4000;
constexpr std::size_t largest_document = std::size_t{4} << 20;
constexpr std::size_t largest_collection = std::size_t{64} << 20;

/// With its line end. One that is too long for a passage comes in pieces, cut between characters.
std::string_view take_line(std::string_view& text) {
  std::size_t length = std::min(text.substr(0, usual_passage_bytes).find('\n'), usual_passage_bytes - 1) + 1;
  while (length > 1 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  const std::string_view line = text.substr(0, length);
  text.remove_prefix(line.size());
  return line;
}

bool is_heading(std::string_view line) {
  const std::size_t depth = line.find_first_not_of('#');
  return depth >= 1 && depth <= 6 && line[depth] == ' ';
}

std::vector<Passage> read_document(const fs::path& file, const std::string& name) {
  const std::string bytes = read_file(file, largest_document);
  if (bytes.starts_with("%PDF"))
    fail_input("{}: this is a PDF; convert it to text, as with pdftotext", file.string());
  return split_into_passages(decode_text(bytes, file.string()), name, name);
}

/// Sorted, without hidden files and folders.
std::vector<fs::path> visible_files(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  fs::recursive_directory_iterator walk(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && walk != fs::recursive_directory_iterator(); walk.increment(error)) {
    std::error_code ignored;
    if (walk->path().filename().string().starts_with('.')) {
      walk.disable_recursion_pending();
    } else if (walk->is_regular_file(ignored)) {
      files.push_back(walk->path());
    }
  }
  if (error) fail_input("{}: cannot read: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<Passage> split_into_passages(std::string_view text, const std::string& name,
                                         const std::string& origin) {
  std::vector<Passage> passages;
  std::string title = name;
  std::string body;
  bool is_fenced = false;
  const auto end_passage = [&] {
    if (!trim(body).empty())
      passages.push_back({title, origin, std::string(trim(body)) + (is_fenced ? "\n```" : "")});
    body = is_fenced ? "```\n" : "";
  };
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (!is_fenced && is_heading(line)) {
      end_passage();
      title = abbreviate(trim(line.substr(line.find(' '))));
      continue;
    }
    const bool is_good_place = !is_fenced && trim(line).empty() && body.size() > usual_passage_bytes;
    if (is_good_place || body.size() + line.size() > longest_passage_bytes) end_passage();
    body += line;
    if (trim(line).starts_with("```")) is_fenced = !is_fenced;
  }
  end_passage();
  return passages;
}

std::vector<Passage> read_documents(const fs::path& path, Warnings& warnings) {
  if (std::error_code ignored; !fs::is_directory(path, ignored))
    return read_document(path, path.filename().string());
  std::vector<Passage> passages;
  std::vector<std::string> problems;
  std::size_t bytes = 0;
  for (const fs::path& file : visible_files(path)) {
    try {
      for (Passage& passage : read_document(file, file.lexically_relative(path).string())) {
        bytes += passage.text.size();
        passages.push_back(std::move(passage));
      }
    } catch (const Error& error) {
      problems.emplace_back(error.what());
    }
    if (bytes > largest_collection)
      fail_input("{}: the notes exceed the limit of {} bytes; name a smaller folder", path.string(),
                 largest_collection);
  }
  if (!problems.empty())
    warnings.add(fmt::format("{} of the files among the notes were skipped, such as {}", problems.size(),
                             problems.front()));
  if (passages.empty()) warnings.add(fmt::format("{} holds no notes", path.string()));
  return passages;
}

}  // namespace kf
