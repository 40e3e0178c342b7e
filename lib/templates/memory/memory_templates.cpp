#include "templates/families.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> memory_templates() {
  return {};
}

}  // namespace kf
