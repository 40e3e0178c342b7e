#include "device/cuda/sanitizers.hpp"

#include <fmt/ranges.h>

#include "base/lines.hpp"
#include "device/cuda/toolkit.hpp"

namespace kf::cuda {

std::vector<Sanitizer> compute_sanitizers() {
  const auto program = Toolkit::find().program("compute-sanitizer");
  std::vector<Sanitizer> sanitizers;
  for (const std::string tool : {"memcheck", "racecheck", "initcheck", "synccheck"}) {
    Sanitizer& sanitizer =
        sanitizers.emplace_back(Sanitizer{tool, {}, "install Compute Sanitizer from the CUDA Toolkit"});
    if (!program) continue;
    // kf's own calls are not on trial: it probes for symbols, and copies buffers that are partly unwritten.
    sanitizer.command = {program->string(), "--tool=" + tool, "--print-limit=1", "--show-backtrace=no",
                         "--report-api-errors=no"};
    if (tool == "initcheck") sanitizer.command.emplace_back("--check-api-memory-access=no");
  }
  return sanitizers;
}

SanitizerReport read_compute_sanitizer(std::string_view output) {
  constexpr std::string_view mark = "=========";
  std::vector<std::string_view> said;
  bool is_clean = false;
  for (std::string_view line : nonblank_lines(output)) {
    if (!line.starts_with(mark) || line == mark || mentions(line, "COMPUTE-SANITIZER")) continue;
    line.remove_prefix(line.find_first_not_of(' ', mark.size()));
    if (mentions(line, " SUMMARY: ")) {
      is_clean = mentions(line, "SUMMARY: 0 errors") || mentions(line, "(0 errors, 0 warnings)");
    } else if (said.size() < 4) {
      said.push_back(line);
    }
  }
  if (is_clean) return {};
  const std::string text = abbreviate(fmt::format("{}", fmt::join(said, "; ")), 600);
  // A finding names the code or the thread; the tool's own troubles do not.
  if (mentions(text, "by thread") || mentions(text, "access at ")) return {.finding = text};
  return {.tool_failure = text.empty() ? "it printed no summary" : text};
}

}  // namespace kf::cuda
