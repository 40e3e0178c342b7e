#include "templates/builtin.hpp"

#include "templates/families.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> builtin_templates() {
  std::vector<std::unique_ptr<KernelTemplate>> all;
  for (const auto family : {memory_templates, gemm_templates, attention_templates}) {
    for (auto& member : family()) all.push_back(std::move(member));
  }
  return all;
}

}  // namespace kf
