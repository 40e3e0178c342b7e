#include "runtime/lock/stored_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace kf {
namespace {

/// Gives each header a name of its own in one folder, in the order in which they are reached.
class HeaderFlattener {
 public:
  HeaderFlattener(const SourceText& source, const Task& task)
      : include_(task.include), originals_(collect_headers(source, task.include)) {}

  std::string respell(const std::string& text, const fs::path& folder) {
    const ScannedSource scanned(text);
    std::string result;
    std::size_t copied = 0;
    for (const PreprocessorLine& line : scanned.preprocessor) {
      const std::optional<IncludeTarget> target = line.include();
      const fs::path path = target ? find_header(*target, folder, include_) : fs::path();
      if (!originals_.contains(path.string())) continue;
      const std::size_t opening = scanned.offset_of(target->path) - 1;
      result +=
          fmt::format("{}\"{}\"", std::string_view(text).substr(copied, opening - copied), name_for(path));
      copied = scanned.end_of(target->path) + 1;
    }
    return result + text.substr(copied);
  }

  std::map<std::string, std::string> headers;

 private:
  std::string name_for(const fs::path& path) {
    if (const auto known = names_.find(path); known != names_.end()) return known->second;
    std::string name = path.filename().string();
    for (int number = 2; headers.contains(name); ++number)
      name = fmt::format("{}-{}{}", path.stem().string(), number, path.extension().string());
    names_[path] = name;
    std::string& text = headers[name];
    text = respell(originals_.at(path.string()), path.parent_path());
    return name;
  }

  const std::vector<fs::path>& include_;
  HeaderFiles originals_;
  std::map<fs::path, std::string> names_;
};

struct HeaderFolder {
  HeaderFolder() = default;
  HeaderFolder(const HeaderFolder&) = delete;
  HeaderFolder& operator=(const HeaderFolder&) = delete;
  ~HeaderFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path = make_unique_folder(temporary_folder(), "kf-headers-");
};

Json split_into_lines(std::string_view text) {
  Json lines = Json::array();
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find('\n');
    lines.push_back(text.substr(0, end));
  }
  return lines;
}

std::string join_lines(const JsonField& field) {
  std::vector<std::string> lines;
  for (const JsonField& line : field.items()) lines.push_back(line.text());
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace

std::string StoredSource::id() const {
  std::string hash = sha256(text);
  for (const auto& [header, content] : headers) hash = hash_parts({hash, header, content});
  return fmt::format("{}@{}", name, hash.substr(0, 8));
}

StoredSource store_source(const SourceText& source, const Task& task) {
  HeaderFlattener flattener(source, task);
  std::string text = flattener.respell(source.text, source.folder);
  return {source.name, std::move(text), std::move(flattener.headers)};
}

Candidate revive(const StoredSource& stored, const Task& task, Language language) {
  if (stored.headers.empty()) return Candidate::parse({stored.name, stored.text, language}, task);
  // Parsing reads the headers into the candidate, after which the files are not needed.
  const HeaderFolder folder;
  for (const auto& [name, text] : stored.headers) write_file(folder.path / name, text);
  return Candidate::parse({stored.name, stored.text, language, folder.path}, task);
}

Json source_to_json(const StoredSource& source) {
  Json json{{"id", source.id()}, {"lines", split_into_lines(source.text)}};
  for (const auto& [name, text] : source.headers)
    json["headers"].push_back({{"name", name}, {"lines", split_into_lines(text)}});
  return json;
}

StoredSource source_from_json(const JsonField& field) {
  const std::string id = field.at("id").text();
  StoredSource source{id.substr(0, id.rfind('@')), join_lines(field.at("lines"))};
  for (const JsonField& header : field.items_at("headers")) {
    const std::string name = header.at("name").text();
    if (name.empty() || name == "." || name == ".." ||
        name.find_first_of(std::string_view("/\0", 2)) != std::string::npos)
      header.at("name").fail("expected a file's name, with no folder");
    source.headers[name] = join_lines(header.at("lines"));
  }
  if (source.id() != id) {
    field.fail(
        fmt::format("the text of {} was changed after it was checked; restore the file, or delete it "
                    "and run kf optimize --lock again",
                    abbreviate(source.name, 80)));
  }
  return source;
}

}  // namespace kf
