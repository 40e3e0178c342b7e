#pragma once

#include <vector>

#include "worker/tensor.hpp"

namespace kf {

/// Sorts each row of every output whose order is free, along with the outputs that go `with` it, so that two
/// right answers become equal. Works on `Tensor::data`.
void sort_unordered_outputs(std::vector<Tensor>& tensors);

}  // namespace kf
