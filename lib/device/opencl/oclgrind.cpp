#include "device/opencl/oclgrind.hpp"

#include <fmt/ranges.h>

#include "base/environment.hpp"
#include "base/lines.hpp"

namespace kf::opencl {

Sanitizer oclgrind_sanitizer(bool sample_blocks) {
  Sanitizer oclgrind{.name = "oclgrind",
                     .remedy =
                         "apt-get install oclgrind, or build it where there is no package. Without it, a "
                         "race within a work-group or an overrun of local memory can pass",
                     .simulated_device = "opencl:0"};
  if (const auto program = find_program("oclgrind")) {
    // Its own limits are those of a small GPU; the real device has already accepted the launch.
    oclgrind.command = {program->string(),   "--data-races", "--max-errors",        "1",
                        "--max-wgsize",      "8192",         "--local-mem-size",    "16777216",
                        "--global-mem-size", "4000000000",   "--constant-mem-size", "16777216"};
    if (sample_blocks) oclgrind.command.emplace_back("--quick");
  }
  return oclgrind;
}

SanitizerReport read_oclgrind(std::string_view output) {
  const std::vector<std::string_view> lines = nonblank_lines(output);
  if (mentions(output, "OCLGRIND FATAL ERROR")) {
    return {.tool_failure = abbreviate(fmt::format("{}", fmt::join(lines, "; ")), 300)};
  }
  std::vector<std::string_view> finding;
  for (std::size_t index = 1; index < lines.size() && finding.size() < 3; ++index) {
    // A report is one line of text, the kernel's name, and the places involved.
    if (finding.empty() && lines[index].starts_with("Kernel: ")) finding.push_back(lines[index - 1]);
    // The colon leads to a line of source, which is left out.
    if (!finding.empty() && lines[index].starts_with("At line "))
      finding.push_back(lines[index].substr(0, lines[index].find_last_not_of(':') + 1));
  }
  return {.finding = fmt::format("{}", fmt::join(finding, ". "))};
}

}  // namespace kf::opencl
