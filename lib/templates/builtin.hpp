#pragma once

#include <memory>
#include <vector>

#include "kf/kernel_template.hpp"

namespace kf {

std::vector<std::unique_ptr<KernelTemplate>> builtin_templates();

}  // namespace kf
