#pragma once

#include <set>
#include <string>

#include "base/files.hpp"
#include "task/instance.hpp"

namespace kf {

/// Whether the argument's contents come from a file or a generator, and so are never randomized.
bool has_fixed_data(const Argument& argument);

/// The first input buffer that differs from case to case; null if stored outputs can answer for every case.
const Argument* find_random_input(const Task& task);

/// Streams exactly `spec.bytes()` bytes, in C order and the argument's type, in bounded memory.
void stream_fixed_data(const Argument& argument, const BufferSpec& spec, const Sizes& sizes,
                       const ByteSink& sink);

/// Replaces each {NAME} with that size.
fs::path expand_path(const std::string& pattern, const Sizes& sizes);

/// The sizes that fixed data or reference files depend on: checks cannot vary these.
std::set<std::string> pinned_sizes(const Task& task);

}  // namespace kf
