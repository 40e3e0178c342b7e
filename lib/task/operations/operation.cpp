#include "task/operations/operation.hpp"

#include "base/error.hpp"
#include "task/operations/families.hpp"

namespace kf {
namespace {

OperationKind find_operation(const Json& operation) {
  const Json name = operation.is_object() ? operation.value("name", Json()) : Json();
  std::vector<std::string> offered;
  for (const auto family : {memory_operations, gemm_operations, attention_operations}) {
    for (const OperationKind& kind : family()) {
      if (name == kind.name) return kind;
      offered.push_back(kind.name);
    }
  }
  if (name.is_null()) fail_input("needs a \"name\"; offered: {}", fmt::join(offered, ", "));
  fail_input("unknown operation {}; offered: {}", dump(name), fmt::join(offered, ", "));
}

}  // namespace

OperationDefinition define_operation(const Json& operation) {
  return find_operation(operation).define(operation);
}

SourceText operation_reference(const Json& operation, Language language) {
  // A SYCL device's driver compiles OpenCL C too.
  return find_operation(operation).reference(operation,
                                             language == Language::sycl ? Language::opencl : language);
}

}  // namespace kf
