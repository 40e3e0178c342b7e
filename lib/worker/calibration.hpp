#pragma once

#include "worker/fixture.hpp"

namespace kf {

/// Raises each float output's limit from its floor to what this case justifies: the length of its sums, its
/// sensitivity to the rounding of its inputs, and the starting kernel's own error over several seeds.
///
/// It runs only the reference and the starting kernel, on buffers of its own, so no candidate has a say. That
/// is why it can wait until a candidate first misses the floor, and still be as good as frozen beforehand.
void calibrate(Bench& bench, Fixture& fixture, const Expectation& expectation, double limit_s);

}  // namespace kf
