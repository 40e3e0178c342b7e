#include "templates/families.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> gemm_templates() {
  return {};
}

}  // namespace kf
