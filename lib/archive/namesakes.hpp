#pragma once

#include <vector>

#include "archive/database.hpp"
#include "task/task.hpp"

// Searches are filed under a task's name alone, but a finished run also records its task's file.
namespace kf {

/// A link in another folder is another task, since its paths start from there.
bool is_file_of(const Task& task, const fs::path& file);

/// The other task files that have finished a run under this task's name, and still exist.
std::vector<fs::path> find_namesakes(Database& database, const Task& task);

}  // namespace kf
