#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/rounding.hpp"
#include "device/extents.hpp"
#include "profile/adapters/static_profilers.hpp"
#include "profile/architectures.hpp"
#include "profile/measurements.hpp"

namespace kf {
namespace {

/// The number that stands just before `words`, as in "32 bytes stack frame".
std::optional<std::int64_t> count_before(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  if (end == std::string_view::npos || end == 0) return std::nullopt;
  const std::size_t start = text.find_last_not_of("0123456789", end - 1) + 1;
  std::int64_t count = 0;
  if (std::from_chars(text.data() + start, text.data() + end, count).ec != std::errc()) return std::nullopt;
  return count;
}

void add_occupancy(const ProfiledLaunch& launch, int arch, std::int64_t registers, std::int64_t shared_bytes,
                   Readings& readings) {
  // Each of the four schedulers has a quarter of the registers, and hands them out 256 at a time.
  constexpr std::int64_t scheduler_registers = 16384;
  const SmLimits limits = sm_limits(arch);
  const std::int64_t warps = divide_up(static_cast<std::int64_t>(volume(launch.block)), 32);
  const std::int64_t by_registers =
      4 * (scheduler_registers / round_up(32 * std::max<std::int64_t>(registers, 1), 256)) / warps;
  const std::int64_t by_shared =
      limits.shared_bytes /
      round_up(std::max<std::int64_t>(shared_bytes + limits.reserved_bytes, 1), arch >= 80 ? 128 : 256);
  const std::int64_t by_size = std::min<std::int64_t>(limits.warps / warps, limits.blocks);
  readings.metrics.insert({{"max_warps", limits.warps},
                           {"sm_shared_bytes", limits.shared_bytes},
                           {"blocks_by_registers", by_registers},
                           {"blocks_by_shared", by_shared},
                           {"blocks_by_size", by_size},
                           {"blocks_per_sm", std::min({by_registers, by_shared, by_size})}});
}

class CompilerProfiler final : public Profiler {
 public:
  std::string_view name() const override { return "compiler"; }

  ProfilerReport collect(const ProfileSubject& subject) override {
    if (subject.device.language != Language::cuda) fail_missing("{}", only_for_cuda);
    ProfilerReport report;
    for (const ProfiledLaunch& launch : subject.launches) {
      const std::size_t at =
          subject.build_log.find(fmt::format("Compiling entry function '{}'", launch.symbol));
      std::string_view part = at == std::string_view::npos ? "" : subject.build_log.substr(at + 1);
      part = part.substr(0, part.find("Compiling entry function"));
      const std::optional<std::int64_t> registers = count_before(part, " registers");
      if (!registers) fail_missing("the compiler's log does not give the registers of {}", launch.kernel);
      const std::int64_t shared_bytes = count_before(part, " bytes smem").value_or(0) + launch.shared_bytes;
      Readings& readings = report.launches.emplace_back();
      readings.metrics = {{"registers", *registers}, {"shared_bytes", shared_bytes}};
      if (const auto stack = count_before(part, " bytes stack frame"))
        readings.metrics["stack_bytes"] = static_cast<double>(*stack);
      if (const auto spills = count_before(part, " bytes spill stores"))
        readings.metrics["spill_bytes"] = static_cast<double>(*spills);
      add_occupancy(launch, subject.device.arch, *registers, shared_bytes, readings);
    }
    return report;
  }
};

}  // namespace

std::unique_ptr<Profiler> make_compiler_profiler() {
  return std::make_unique<CompilerProfiler>();
}

}  // namespace kf
