#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "profile/exports/exports.hpp"

namespace kf {
namespace {

/// "scan" of "void lib::scan<4>(float *)".
std::string_view bare_kernel_name(std::string_view name) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  if (const std::size_t at = name.find(unnamed); at != std::string_view::npos)
    name.remove_prefix(at + unnamed.size());
  if (const std::size_t at = name.find("<unnamed>::"); at != std::string_view::npos)
    name.remove_prefix(name.find("::", at) + 2);
  name = trim(name.substr(0, name.find_first_of("<(")));
  return name.substr(name.find_last_of(": ") + 1);
}

double block_count(const ProfiledLaunch& launch) {
  return static_cast<double>(launch.grid[0]) * static_cast<double>(launch.grid[1] * launch.grid[2]);
}

bool is_execution_of(const ExportedKernel& kernel, const ProfiledLaunch& launch, bool any_grid) {
  return (kernel.name == launch.symbol || bare_kernel_name(kernel.name) == bare_kernel_name(launch.kernel)) &&
         (any_grid || !kernel.blocks || kernel.blocks == block_count(launch));
}

double duration_us(const ExportedKernel* kernel) {
  const auto found = kernel->readings.metrics.find("time_us");
  return found != kernel->readings.metrics.end() ? found->second : 0;
}

/// A trace may hold many runs with pauses between them, so only gaps inside a run count.
double typical_gaps_us(std::vector<const ExportedKernel*> own, std::size_t launches_in_run) {
  std::ranges::sort(own, {}, &ExportedKernel::start_us);
  std::vector<double> gaps_us;
  for (std::size_t index = 1; index < own.size(); ++index) {
    if (index % launches_in_run == 0) continue;
    gaps_us.push_back(
        std::max(0.0, own[index]->start_us - own[index - 1]->start_us - duration_us(own[index - 1])));
  }
  std::ranges::sort(gaps_us);
  return gaps_us.empty() ? 0 : gaps_us[gaps_us.size() / 2] * static_cast<double>(launches_in_run - 1);
}

[[noreturn]] void refuse_unmatched(const std::vector<ExportedKernel>& kernels, const ProfiledLaunch& launch) {
  constexpr std::size_t most_named = 5;
  std::set<std::string> held;
  for (const ExportedKernel& kernel : kernels) {
    if (held.size() < most_named)
      held.insert(fmt::format("{}{}", abbreviate(bare_kernel_name(kernel.name), 60),
                              kernel.blocks ? fmt::format(" in {} blocks", *kernel.blocks) : ""));
  }
  fail_missing("the export does not hold {} in {} blocks, but {}", launch.kernel, block_count(launch),
               held.empty() ? "no kernel at all" : fmt::format("{}", fmt::join(held, ", ")));
}

}  // namespace

ProfilerReport match_launches(const std::vector<ExportedKernel>& kernels,
                              const std::vector<ProfiledLaunch>& launches, bool is_timeline, bool any_grid) {
  ProfilerReport report;
  std::set<const ExportedKernel*> own;
  std::size_t launches_in_run = 0;
  double busy_us = 0;
  bool is_whole = true;
  for (const ProfiledLaunch& launch : launches) {
    std::vector<const ExportedKernel*> executions;
    for (const ExportedKernel& kernel : kernels) {
      if (is_execution_of(kernel, launch, any_grid)) executions.push_back(&kernel);
    }
    own.insert(executions.begin(), executions.end());
    std::ranges::sort(executions, {}, duration_us);
    const ExportedKernel* typical = executions.empty() ? nullptr : executions[(executions.size() - 1) / 2];
    report.launches.push_back(typical != nullptr ? typical->readings : Readings{});
    is_whole = is_whole && typical != nullptr && duration_us(typical) > 0;
    launches_in_run += launch.repeat;
    if (typical == nullptr) continue;
    busy_us += duration_us(typical) * static_cast<double>(launch.repeat);
    if (typical->blocks) report.launches.back().metrics["blocks"] = *typical->blocks;
  }
  if (own.empty() && !launches.empty()) refuse_unmatched(kernels, launches.front());
  if (!is_whole) return report;
  report.run.metrics["run_us"] = busy_us;
  if (is_timeline)
    report.run.metrics["run_us"] += report.run.metrics["gap_us"] =
        typical_gaps_us({own.begin(), own.end()}, launches_in_run);
  return report;
}

}  // namespace kf
