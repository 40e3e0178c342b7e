#include "task/task.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "task/headers.hpp"
#include "task/instance.hpp"
#include "task/limits.hpp"
#include "task/reading/task_file.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

fs::path absolute_folder(const fs::path& folder) {
  std::error_code error;
  // With links resolved, `..` in a path leads where the system would take it.
  const fs::path path = fs::weakly_canonical(fs::absolute(folder.empty() ? "." : folder, error), error);
  if (error) fail_input("{}: {}", folder.string(), error.message());
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

/// A file that is nothing but raw string literals is a kernel that a host program #includes as text.
std::string without_raw_string_wrapping(const std::string& text) {
  const ScannedSource scanned(text);
  const auto is_wrapped = [](const CodeToken& token) {
    return token.text.starts_with("R\"") && token.text.find('(') != std::string_view::npos &&
           token.text.ends_with('"');
  };
  if (!std::ranges::all_of(scanned.code, is_wrapped)) return text;
  std::string bare = text;
  for (const CodeToken& token : scanned.code) {
    const std::size_t opening = token.text.find('(') + 1;
    bare.replace(scanned.offset_of(token.text), opening, opening, ' ');
    bare.replace(scanned.end_of(token.text) - (opening - 1), opening - 1, opening - 1, ' ');
  }
  return bare;
}

Json contract_text(const std::optional<Expression>& expression) {
  return expression ? Json(expression->text()) : Json();
}

Json contract_of(const Argument& argument) {
  Json shape = Json::array();
  for (const Expression& extent : argument.shape) shape.push_back(extent.text());
  Json region = Json::array();
  for (const Argument::Slice& slice : argument.region)
    region.push_back(Json::array({contract_text(slice.start), contract_text(slice.stop)}));
  const Json range =
      argument.range ? Json::array({argument.range->low.text(), argument.range->high.text()}) : Json();
  return Json::array({argument.name, argument.type, argument.access, shape, contract_text(argument.value),
                      range, argument.file.empty(), argument.file_is_raw, contract_text(argument.generator),
                      region, argument.compare, argument.tolerance});
}

Json contract_of(const std::optional<SourceText>& source, const Task& task) {
  if (!source) return {};
  Json hashes = Json::array({sha256(source->text), task.flags});
  for (const auto& [path, content] : collect_headers(*source, task.include))
    hashes.push_back(sha256(content));
  return hashes;
}

/// A script counts by its text, wherever it lies. A larger file is a program or data, and counts by name.
std::string contract_of_command_word(const fs::path& word) {
  std::error_code error;
  if (!word.is_absolute() || !fs::is_regular_file(word, error)) return word.string();
  return fs::file_size(word, error) <= limits::task_file_bytes ? sha256(read_file(word))
                                                               : word.filename().string();
}

}  // namespace

Task load_task(const fs::path& path) {
  if (language_of(path))
    fail_input("{}: this is a kernel, not a task file; `kf init {}` drafts a task for it", path.string(),
               shell_word(path));
  return parse_task(read_file(path, limits::task_file_bytes), path.parent_path(), path.string());
}

Task parse_task(std::string_view text, const fs::path& folder, const std::string& origin) {
  if (text.size() > limits::task_file_bytes)
    fail_input("{}: the text is larger than the limit of {} bytes", origin, limits::task_file_bytes);
  const Json json = parse_user_json(decode_text(text, origin), origin);
  const JsonField root(json, origin);
  Task task;
  task.origin = origin;
  task.folder = absolute_folder(folder);
  task.name = fs::path(origin).stem().string();
  const bool is_t1 = root.find("ConfigurationSpace") || root.find("KernelSpecification");
  (is_t1 ? read_t1_file : read_task_file)(root, task);
  const auto is_compared = [](const Argument& argument) {
    return argument.access != Access::in && argument.compare.enabled;
  };
  if (task.why_unrunnable.empty() && std::ranges::none_of(task.arguments, is_compared)) {
    task.why_unrunnable = fmt::format(
        "{}: no argument is an output, so there is nothing to check; {}", origin,
        is_t1 ? R"(give one "AccessType": "WriteOnly")" : R"(give one of "args" "access": "out")");
    if (!task.kernel) fail_input("{}", task.why_unrunnable);
  }
  return task;
}

std::optional<Language> language_of(const fs::path& path) {
  const std::string extension = to_lower(path.extension().string());
  if (is_one_of(extension, {".cu", ".cuh"})) return Language::cuda;
  if (is_one_of(extension, {".cl", ".ocl", ".opencl"})) return Language::opencl;
  if (is_one_of(extension, {".cpp", ".cc", ".cxx"})) return Language::sycl;
  return std::nullopt;
}

SourceText load_source(const fs::path& path, std::optional<Language> language) {
  const std::string text = read_text(path, limits::source_bytes);
  if (!language) language = language_of(path);
  if (!language) {
    fail_input(
        "{}: the extension tells no language; use .cu or .cuh for CUDA, .cl for OpenCL or .cpp for SYCL, or "
        "give the task a \"language\"",
        path.string());
  }
  return {path.filename().string(), without_raw_string_wrapping(text), *language,
          absolute_folder(path.parent_path())};
}

std::string hash_contract(const Task& task) {
  Json contract = Json::array({task.operation_json, task.precision, task.tolerance,
                               contract_of(task.setup, task), contract_of(task.reference.kernel, task)});
  for (const Argument& argument : task.arguments) contract.push_back(contract_of(argument));
  for (const auto& [name, range] : task.vary)
    contract.push_back(Json::array({"vary", name, range.low, range.high}));
  for (const Expression& assumption : task.assume)
    contract.push_back(Json::array({"assume", assumption.text()}));
  for (const auto& [name, path] : task.reference.files) contract.push_back(Json::array({"file", name}));
  for (const auto& [name, contents] : task.reference.stated)
    contract.push_back(Json::array({"stated", name, contract_text(contents.generator)}));
  for (const std::string& word : task.reference.command)
    contract.push_back(Json::array({"command", contract_of_command_word(word)}));
  return sha256(dump(contract));
}

fs::path file_of(const Task& task) {
  const fs::path file = task.folder / fs::path(task.origin).filename();
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) ? file : fs::path();
}

std::string describe_sizes(const Task& task, const Sizes& sizes) {
  std::string text;
  for (const std::string& name : task.size_names) {
    const auto found = sizes.find(name);
    if (found != sizes.end()) text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, found->second);
  }
  return text;
}

bool allows_sizes(const Task& task, const Sizes& sizes) {
  const Bindings bindings = to_bindings(sizes);
  return std::ranges::all_of(task.assume,
                             [&](const Expression& assumption) { return assumption.holds(bindings); });
}

std::string_view to_string(Language language) {
  constexpr std::array<std::string_view, 3> words{"cuda", "opencl", "sycl"};
  return words.at(static_cast<std::size_t>(language));
}

std::string_view to_string(Precision precision) {
  constexpr std::array<std::string_view, 3> words{"strict", "tf32", "fast"};
  return words.at(static_cast<std::size_t>(precision));
}

}  // namespace kf
