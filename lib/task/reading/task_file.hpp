#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/reading/json_field.hpp"
#include "task/task.hpp"

namespace kf {

/// The keys that each kind of object in a task file may have: "task", "argument", "compare", "tolerance",
/// "reference" and "setup".
const std::vector<std::string>& task_file_keys(const std::string& kind);

// These fill a task whose origin and folder are set.
void read_task_file(const JsonField& root, Task& task);
void read_t1_file(const JsonField& root, Task& task);

/// Reads `args`, for a task whose sizes are known.
std::vector<Argument> read_arguments(const JsonField& list, const Task& task);
Tolerance read_tolerance(const JsonField& field);

/// Absolute. Finds a path that was written with backslashes too.
fs::path resolve_path(const JsonField& field, const Task& task);
/// Like resolve_path, for a path in which {NAME} stands for a size. The file must exist for every shape.
std::string resolve_data_path(const JsonField& field, const Task& task);

/// Adds a //kf line that `field` stands for.
void append_directive(SourceText& source, std::string_view directive, const JsonField& field);

}  // namespace kf
