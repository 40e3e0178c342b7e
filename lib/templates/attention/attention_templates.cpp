#include "templates/families.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> attention_templates() {
  return {};
}

}  // namespace kf
