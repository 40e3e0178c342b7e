#pragma once

#include "base/files.hpp"
#include "task/instance.hpp"

namespace kf {

/// Streams a .npy file as exactly `spec.bytes()` bytes, in C order and `spec.type`. Floats are rounded to the
/// type. Throws bad_input if the shape differs or a value does not fit.
void read_npy(const fs::path& path, const BufferSpec& spec, const ByteSink& sink);

/// Writes the raw elements that `produce` streams to its sink. Types that NumPy lacks are widened to float32.
/// Empty `spec.dims` give a scalar.
void write_npy(const fs::path& path, const BufferSpec& spec,
               const std::function<void(const ByteSink&)>& produce);

}  // namespace kf
