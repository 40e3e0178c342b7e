#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "search/measured/measured_space.hpp"

namespace kf {

/// Reads a CSV file with one column for each knob, and `time_ms`, which is empty where the point failed.
/// Columns that are plainly no knobs are named in `left_out`. Throws bad_input with the file, the line and
/// the cause.
MeasuredSpace read_space_file(const std::filesystem::path& path,
                              std::vector<std::string>* left_out = nullptr);

}  // namespace kf
