#pragma once

#include <map>
#include <string>
#include <vector>

#include "task/reading/json_field.hpp"
#include "task/task.hpp"

namespace kf {

/// A //kf line, and the part of the T1 file that it stands for.
struct T1Directive {
  std::string text;
  JsonField field;
};

/// What the reading of a T1 file has found so far.
struct T1Reading {
  Task& task;
  Bindings parameters;  ///< Each tuning parameter's list of values.
  std::vector<T1Directive> directives;
  /// Kernel Tuner's dialect, which its ProblemSize gives away; otherwise KTT's.
  bool is_kernel_tuner = false;
  std::size_t value_count = 0;
  /// From the names that the file uses, which the task may have had to change.
  std::map<std::string, std::size_t> argument_positions{};

  void warn(const JsonField& field, std::string_view text) const {
    task.warnings.push_back(field.place() + ": " + std::string(text));
  }
};

/// Adds the task's arguments, and returns what the launch passes.
std::vector<std::string> read_t1_arguments(const JsonField& kernel, T1Reading& reading);
/// Makes ReferenceArguments the task's reference, or warns why they cannot be.
void read_t1_references(const JsonField& kernel, T1Reading& reading);

}  // namespace kf
