#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kf/profiler.hpp"

// What Nsight Compute and Nsight Systems write.
namespace kf {

/// One execution of a kernel.
struct ExportedKernel {
  std::string name;  ///< Plain, with its signature, or mangled.
  std::optional<double> blocks;
  double start_us = 0;  ///< Only on a timeline.
  Readings readings;    ///< In base units, with `time_us` if it is known.
};

/// The output of `ncu --csv`, of its raw page or its details page. Empty if the text is not that.
std::vector<ExportedKernel> read_ncu_csv(std::string_view text);
/// The output of `nsys stats --report cuda_gpu_trace --format csv`. Empty if the text is not that.
std::vector<ExportedKernel> read_nsys_csv(std::string_view text);

/// Gives each launch the readings of its typical execution: by name and, unless `any_grid`, by its number of
/// blocks. From a timeline, it also takes the gaps. Throws Error(missing) if no launch is among `kernels`.
ProfilerReport match_launches(const std::vector<ExportedKernel>& kernels,
                              const std::vector<ProfiledLaunch>& launches, bool is_timeline, bool any_grid);

}  // namespace kf
