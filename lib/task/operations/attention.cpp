#include "task/operations/families.hpp"

namespace kf {

std::vector<OperationKind> attention_operations() {
  return {};
}

}  // namespace kf
