#include "engine/profile/nsight.hpp"

#include <fmt/ranges.h>

#include <fstream>
#include <set>

#include "base/environment.hpp"
#include "base/lines.hpp"
#include "base/process.hpp"
#include "evaluate/pool/run_folder.hpp"
#ifdef KF_HAS_CUDA
#include "device/cuda/toolkit.hpp"
#endif

namespace kf {
namespace {

std::string find_nsight_tool(const std::string& name) {
#ifdef KF_HAS_CUDA
  const std::optional<fs::path> program = cuda::Toolkit::find().program(name);
#else
  const std::optional<fs::path> program = find_program(name);
#endif
  if (!program)
    fail_missing("{} is not installed, or not on the PATH; it comes with Nsight {}", name,
                 name == "ncu" ? "Compute" : "Systems");
  return *program;
}

/// The line that names the trouble, or else the last.
std::string tool_complaint(std::string_view output) {
  const std::vector<std::string_view> lines = nonblank_lines(output);
  const auto error =
      std::ranges::find_if(lines, [](std::string_view line) { return mentions(to_lower(line), "error"); });
  if (lines.empty()) return "it printed nothing";
  return abbreviate(error != lines.end() ? *error : lines.back(), 400);
}

NsightExport read_nsys_database(const fs::path& path) {
  NsightExport trace{.is_timeline = true};
  try {
    Database(path.string())
        .run(
            "SELECT value, 1.0 * gridX * gridY * gridZ, start / 1e3, (\"end\" - start) / 1e3 "
            "FROM CUPTI_ACTIVITY_KIND_KERNEL JOIN StringIds ON id = demangledName",
            {}, [&](const Database::Row& row) {
              trace.kernels.push_back({row.text(0),
                                       row.real(1),
                                       row.real(2).value_or(0),
                                       {{{"time_us", row.real(3).value_or(0)}}}});
            });
  } catch (const DatabaseError& error) {
    fail_input("{}: not an export of Nsight Systems with CUDA kernels: {}", path.string(), error.what());
  }
  return trace;
}

NsightExport read_nsight_export(const fs::path& path) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  std::string opening(6, '\0');
  std::ifstream(path, std::ios::binary).read(opening.data(), std::ssize(opening));
  if (opening == "SQLite") return read_nsys_database(path);
  const std::string text = read_text(path, most_bytes);
  if (std::vector<ExportedKernel> kernels = read_nsys_csv(text); !kernels.empty())
    return {true, std::move(kernels)};
  if (std::vector<ExportedKernel> kernels = read_ncu_csv(text); !kernels.empty())
    return {false, std::move(kernels)};
  fail_input(
      "{}: there are no kernels in this file; kf imports `ncu --csv --page raw`, `nsys export --type "
      "sqlite`, "
      "`nsys stats --report cuda_gpu_trace --format csv`, their reports, and its own `kf profile --json`",
      path.string());
}

NsightExport export_report(const fs::path& report, const std::stop_token& stop) {
  constexpr double limit_s = 300;
  std::error_code ignored;
  if (!fs::is_regular_file(report, ignored)) fail_input("{}: there is no such file", report.string());
  const RunFolder folder;
  const std::string target = folder.path() / "export";
  const std::string source = fs::absolute(report);
  const std::vector<std::string> command =
      report.extension() == ".ncu-rep"
          ? std::vector<std::string>{find_nsight_tool("ncu"), "--import",   source, "--csv", "--page=raw",
                                     "--print-units=base",    "--log-file", target}
          : std::vector<std::string>{
                find_nsight_tool("nsys"), "export", "--type=sqlite", "--output", target, source};
  Process tool({.command = command, .environment = full_environment(), .folder = folder.path()});
  if (tool.wait(after_seconds(limit_s), stop) == Process::Event::stopped) fail_cancelled();
  if (tool.finish().value_or(0) == 0 && fs::exists(target, ignored)) return read_nsight_export(target);
  const std::string logged = fs::exists(target, ignored) ? read_file(target) : "";
  fail_input("{}: {} cannot export it: {}", report.string(), command[0],
             tool_complaint(tool.take_output() + logged));
}

std::vector<std::string> ncu_command(const std::vector<ProfiledLaunch>& launches, const Rulebook& book,
                                     const fs::path& log) {
  std::set<std::string> symbols;
  for (const ProfiledLaunch& launch : launches) symbols.insert(launch.symbol);
  return {find_nsight_tool("ncu"), "--csv", "--page=raw", "--print-units=base", "--log-file", log.string(),
          // By default it would lock the GPU's clocks.
          "--clock-control=none", "--kernel-name-base=mangled",
          fmt::format("--kernel-name=regex:^({})$", fmt::join(symbols, "|")),
          "--filter-mode=per-launch-config", "--launch-count=1",
          fmt::format("--metrics={}", fmt::join(book.counter_names(), ","))};
}

}  // namespace

Collected NsightExport::match(const std::vector<ProfiledLaunch>& launches, bool any_grid) const {
  Collected collected{is_timeline ? "nsys" : "ncu"};
  try {
    collected.report = match_launches(kernels, launches, is_timeline, any_grid);
  } catch (const Error& error) {
    collected.problem = error.what();
  }
  return collected;
}

NsightExport read_nsight_file(const fs::path& path, const std::stop_token& stop) {
  const bool is_report = path.extension() == ".ncu-rep" || path.extension() == ".nsys-rep";
  return is_report ? export_report(path, stop) : read_nsight_export(path);
}

Collected run_under_nsight(const std::string& tool, const ProfileTarget& target,
                           const std::vector<ProfiledLaunch>& launches, const Rulebook& book,
                           const std::stop_token& stop) {
  if (target.lab.device.language != Language::cuda) return {tool, tool + " profiles only CUDA kernels"};
  if (target.lab.evaluator.name() != "local")
    return {tool, "kf runs " + tool + " only on this machine's devices"};
  const RunFolder folder;
  const fs::path report = folder.path() / (tool == "ncu" ? "report.csv" : "report.nsys-rep");
  std::string output;
  try {
    const std::vector<std::string> command =
        tool == "ncu"
            ? ncu_command(launches, book, report)
            : std::vector<std::string>{find_nsight_tool(tool), "profile",  "--trace=cuda", "--sample=none",
                                       "--cpuctxsw=none",      "--output", report.string()};
    target.runner.run_profiled(target.variant, target.timed_case(), {}, stop, {tool, command}, &output);
    return read_nsight_file(report, stop).match(launches, false);
  } catch (const std::runtime_error& failure) {
    if (stop.stop_requested()) fail_cancelled();
    std::error_code ignored;
    if (tool == "ncu" && fs::exists(report, ignored)) output += read_file(report);
    return {tool, output.empty() ? failure.what()
                                 : fmt::format("{} gave no report: {}", tool, tool_complaint(output))};
  }
}

}  // namespace kf
