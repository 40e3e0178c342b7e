#pragma once

#include <string>
#include <vector>

#include "task/operations/operation.hpp"

namespace kf {

/// One value of `operation.name`.
struct OperationKind {
  std::string name;
  OperationDefinition (*define)(const Json& operation);
  SourceText (*reference)(const Json& operation, Language language);
};

std::vector<OperationKind> memory_operations();
std::vector<OperationKind> gemm_operations();
std::vector<OperationKind> attention_operations();

}  // namespace kf
