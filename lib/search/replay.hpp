#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "search/strategies.hpp"

namespace kf {

struct ReplayRequest {
  std::filesystem::path space;  ///< A CSV file: one column for each knob, and `time_ms`.
  std::size_t evaluations = 100;
  std::size_t seeds = 20;
  std::uint64_t first_seed = 0;
  std::string strategy;  ///< Empty for the default.
  std::vector<std::filesystem::path> priors;
  std::size_t parallel = 1;  ///< Trials in flight: a result is told only once this many are running.
  std::function<std::unique_ptr<SearchStrategy>(const std::string&)> make_strategy = kf::make_strategy;
};

/// Scores a strategy on a measured space: {"format": 1, "fraction_of_optimum": 0.93, ...}.
/// Throws bad_input for a malformed file, an unknown strategy or a count of zero.
Json replay(const ReplayRequest& request);

}  // namespace kf
