#include "search/rewrite/prompt_files.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "search/resources.hpp"
#include "search/rewrite/edits.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

using Names = std::vector<std::string>;

/// Each file, with the fields that it may use.
const std::map<std::string, Names>& prompt_catalogue() {
  static const std::map<std::string, Names> files{
      {"system.md",
       {"task", "hardware", "language_guide", "directives", "trials", "strict", "evolve_blocks",
        "header_search"}},
      {"directives.md", {}},
      {"cuda.md", {}},
      {"opencl.md", {}},
      {"sycl.md", {}},
      {"advice.md", {}},
      {"request.md",
       {"advice",      "notes",        "history",        "faster",          "slower",
        "partner",     "parent",       "best_time",      "draft",           "rewrite",
        "edit",        "crossover",    "repair",         "hints",           "memory_up",
        "memory_down", "algorithm_up", "algorithm_down", "coordination_up", "coordination_down"}},
      {"kernel.md", {"name", "time", "verdict", "failure", "idea", "source", "trials", "findings"}},
      {"revise.md", {"advice", "history", "parent"}}};
  return files;
}

struct Mark {
  std::size_t start = std::string_view::npos;
  std::size_t size = 0;
  char kind = 0;  ///< '#', '/', or 0 for a field.
  std::string_view name;
};

/// Braces around anything but a name, as in a C++ initializer, are plain text.
Mark find_mark(std::string_view text) {
  for (std::size_t at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 1)) {
    std::string_view rest = text.substr(at + 2);
    const char kind = rest.starts_with('#') || rest.starts_with('/') ? rest[0] : '\0';
    rest.remove_prefix(kind != 0 ? 1 : 0);
    const std::string_view name = leading_word(rest);
    if (is_identifier(name) && rest.substr(name.size()).starts_with("}}"))
      return {at, name.size() + (kind != 0 ? 5 : 4), kind, name};
  }
  return {};
}

void check_marks(std::string_view text, const Names& known, const std::string& path) {
  std::vector<std::string_view> open;
  std::size_t number = 0;
  for (std::string_view line : split_lines(text)) {
    ++number;
    for (Mark mark = find_mark(line); mark.size > 0; mark = find_mark(line)) {
      if (!has_item(known, mark.name)) {
        fail_input("{}:{}: unknown field \"{}\"{}", path, number, mark.name,
                   known.empty() ? "; this file has none" : suggest(mark.name, known));
      }
      if (mark.kind == '#') open.push_back(mark.name);
      if (mark.kind == '/' && (open.empty() || open.back() != mark.name))
        fail_input("{}:{}: {{{{/{}}}}} closes no section", path, number, mark.name);
      if (mark.kind == '/') open.pop_back();
      line.remove_prefix(mark.start + mark.size);
    }
  }
  if (!open.empty()) fail_input("{}: the section {{{{#{}}}}} is never closed", path, open.back());
}

}  // namespace

PromptFiles::PromptFiles(const fs::path& folder) {
  Names names;
  for (const auto& [name, fields] : prompt_catalogue()) {
    names.push_back(name);
    texts_[name] = search_resource("rewrite/prompts/" + name);
  }
  if (folder.empty()) return;
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) fail_input("{}: cannot read the folder of prompts: {}", folder.string(), error.message());
  if (entries == fs::directory_iterator()) {
    for (const auto& [name, text] : texts_) write_file(folder / name, text);
    return;
  }
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename().string();
    if (entry.path().extension() != ".md" || name.starts_with('.') || name == "README.md") continue;
    if (!texts_.contains(name))
      fail_input("{}: no prompt has this name{}", entry.path().string(), suggest(name, names));
    constexpr std::size_t longest_prompt = 1 << 20;
    texts_[name] = read_text(entry.path(), longest_prompt);
    check_marks(texts_[name], prompt_catalogue().at(name), entry.path().string());
  }
}

std::string PromptFiles::fill(std::string_view file, const PromptFields& fields) const {
  std::string_view rest = texts_.find(file)->second;
  std::string filled;
  int hidden = 0;  // How deep inside a section that is left out.
  for (Mark mark = find_mark(rest); mark.size > 0; mark = find_mark(rest)) {
    const auto field = fields.find(mark.name);
    const std::string_view value = field != fields.end() ? std::string_view(field->second) : "";
    const bool opens_line = mark.start == 0 || rest[mark.start - 1] == '\n';
    if (hidden == 0) filled.append(rest.substr(0, mark.start)).append(mark.kind == 0 ? value : "");
    if (mark.kind == '#' && (hidden > 0 || value.empty())) ++hidden;
    if (mark.kind == '/' && hidden > 0) --hidden;
    rest.remove_prefix(mark.start + mark.size);
    if (mark.kind != 0 && opens_line && rest.starts_with('\n')) rest.remove_prefix(1);
  }
  return std::string(trim(filled.append(rest)));
}

}  // namespace kf
