#include "task/operations/families.hpp"

namespace kf {

std::vector<OperationKind> memory_operations() {
  return {};
}

}  // namespace kf
