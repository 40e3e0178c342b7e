#pragma once

#include <memory>
#include <vector>

#include "kf/kernel_template.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> memory_templates();
std::vector<std::unique_ptr<KernelTemplate>> gemm_templates();
std::vector<std::unique_ptr<KernelTemplate>> attention_templates();

}  // namespace kf
