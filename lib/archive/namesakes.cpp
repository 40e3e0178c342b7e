#include "archive/namesakes.hpp"

#include "base/error.hpp"

namespace kf {
namespace {

bool may_have_name(const fs::path& file, const std::string& name) {
  try {
    return load_task(file).name == name;
  } catch (const Error&) {
    std::error_code ignored;
    return fs::exists(file, ignored);  // It may be in the middle of an edit.
  }
}

}  // namespace

bool is_file_of(const Task& task, const fs::path& file) {
  std::error_code ignored;
  return file.filename() == file_of(task).filename() &&
         fs::equivalent(file.parent_path(), task.folder, ignored);
}

std::vector<fs::path> find_namesakes(Database& database, const Task& task) {
  std::vector<fs::path> files;
  database.run(
      "SELECT DISTINCT value FROM runs, json_each(shapes) WHERE task = ? AND json_valid(shapes) AND type = "
      "'text'",
      {task.name}, [&](const Database::Row& row) { files.emplace_back(row.text(0)); });
  std::erase_if(
      files, [&](const fs::path& file) { return is_file_of(task, file) || !may_have_name(file, task.name); });
  return files;
}

}  // namespace kf
