#include "task/operations/families.hpp"

namespace kf {

std::vector<OperationKind> gemm_operations() {
  return {};
}

}  // namespace kf
