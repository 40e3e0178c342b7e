#include <algorithm>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "task/fixed_data.hpp"
#include "task/reading/task_file.hpp"
#include "task/words.hpp"

namespace kf {

fs::path resolve_path(const JsonField& field, const Task& task) {
  std::string written = field.text();
  if (written.empty()) field.fail("the path is empty");
  std::error_code error;
  if (!fs::exists(task.folder / written, error)) std::ranges::replace(written, '\\', '/');
  return (task.folder / written).lexically_normal();
}

std::string resolve_data_path(const JsonField& field, const Task& task) {
  std::string pattern = resolve_path(field, task).string();
  for (const Sizes& shape : task.shapes) {
    const fs::path path = expand_path(pattern, shape);
    std::error_code error;
    if (fs::is_regular_file(path, error)) continue;
    const std::string rest = expand_path(field.text(), shape).string();
    if (const std::size_t brace = rest.find('{'); brace != std::string::npos) {
      const std::string_view name = leading_word(std::string_view(rest).substr(brace + 1));
      field.fail(
          fmt::format("the path names the unknown size \"{}\"{}", name, suggest(name, task.size_names)));
    }
    field.fail(fmt::format("{}: there is no such file", path.string()));
  }
  return pattern;
}

}  // namespace kf
