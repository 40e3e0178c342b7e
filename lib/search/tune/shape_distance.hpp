#pragma once

#include "kf/space.hpp"

namespace kf {

/// How unlike two shapes are, for the purpose of choosing knobs: 0 if equal, and about 1 for each doubling of
/// a size. A change in alignment adds to it, since that decides between vector and scalar code.
double shape_distance(const Sizes& left, const Sizes& right);

}  // namespace kf
