#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "task/task.hpp"

namespace kf {

/// What a task's `operation` means.
struct OperationDefinition {
  Json operation;                       ///< With every default filled in.
  std::vector<std::string> size_names;  ///< What each shape must give.
  Json arguments;                       ///< In the form of a task file's `args`.
  Json assume = Json::array();          ///< In the form of a task file's `assume`.
};

/// Throws bad_input, with the list of what is offered, for an unknown name, key, type or layout.
OperationDefinition define_operation(const Json& operation);

/// A plain candidate that computes the operation in f64 and rounds once: the independent reference.
/// `operation` is OperationDefinition::operation.
SourceText operation_reference(const Json& operation, Language language);

}  // namespace kf
