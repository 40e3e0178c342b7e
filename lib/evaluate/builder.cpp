#include "evaluate/builder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/lines.hpp"
#include "device/sycl/entry.hpp"
#include "evaluate/jobs.hpp"
#include "evaluate/signature.hpp"

namespace kf {
namespace {

/// The lines of a log that say what went wrong.
std::string first_errors(const std::string& log) {
  constexpr std::size_t most_lines = 6;
  const std::vector<std::string_view> lines = nonblank_lines(log);
  const auto is_error = [](std::string_view line) {
    return mentions(line, "error") || mentions(line, "fatal");
  };
  auto first = std::ranges::find_if(lines, is_error);
  if (first == lines.end()) first = lines.begin();
  const auto last = first + std::min<std::ptrdiff_t>(most_lines, lines.end() - first);
  return abbreviate(fmt::format("{}", fmt::join(first, last, "\n")), 1200);
}

std::string_view compiler_name(CompilerChoice choice) {
  if (choice == CompilerChoice::automatic) return "auto";
  return choice == CompilerChoice::nvcc ? "nvcc" : "nvrtc";
}

/// A compiler that failed for the machine's sake would compile the same source another time.
bool blames_machine(const std::string& log) {
  return mentions(log, "No space left on device") || mentions(log, "Cannot allocate memory") ||
         mentions(log, "out of memory") || mentions(log, "unable to execute command: Killed");
}

/// Installing something may cure these, and that changes no key.
bool may_be_cured(const std::string& log) {
  return std::ranges::any_of(std::array{"open source file", "No such file", "file not found", "nvcc fatal",
                                        "nvcc was not tried", "unsupported GNU version"},
                             [&](const char* words) { return mentions(log, words); });
}

std::string build_key(const BuildJob& job, const Sanitizer& simulator) {
  const BuildRequest& request = job.request;
  const DeviceInfo& device = request.device;
  // A cubin depends on the architecture alone; an OpenCL binary on the very device and driver.
  const std::string target =
      device.language == Language::cuda ? std::to_string(device.arch) : device.name + device.driver;
  return hash_parts({worker_version, request.source, job.headers,
                     dump({request.kernels, request.flags, request.include}), request.compiler,
                     device.compiler, target, simulator.name});
}

}  // namespace

BuildJob Builder::job_for(const Candidate& candidate, const Realization& realization,
                          const std::stop_token& stop) {
  BuildJob job{{.name = candidate.source().name,
                .source = realization.source,
                .flags = lab_.task.flags,
                .compiler = std::string(compiler_name(lab_.task.compiler)),
                .device = lab_.device}};
  // OpenCL builds every kernel in the source, asked or not.
  for (const PlannedLaunch& launch : realization.plan.launches) {
    std::vector<std::string>& kernels = job.request.kernels;
    if (lab_.device.language == Language::cuda && std::ranges::find(kernels, launch.kernel) == kernels.end())
      kernels.push_back(launch.kernel);
  }
  if (candidate.source().language == Language::sycl) sycl::request_entries(realization.plan, job.request);
  if (!candidate.headers().empty()) {
    job.headers = *header_blobs_.get(candidate.hash(), stop,
                                     [&] { return put_text(lab_.evaluator, dump(candidate.headers())); });
    if (!candidate.source().folder.empty()) job.request.include.push_back(candidate.source().folder);
    job.request.include.insert(job.request.include.end(), lab_.task.include.begin(), lab_.task.include.end());
  }
  return job;
}

std::shared_ptr<const Build> Builder::build(const BuildJob& job, const std::stop_token& stop,
                                            const Sanitizer& simulator) {
  const std::string key = build_key(job, simulator);
  return builds_.get(key, stop, [&] {
    if (const std::optional<StoredBuild> stored = lab_.archive.find_build(key)) {
      // A damaged row is a miss.
      const Json description = Json::parse(stored->description, nullptr, false);
      if (description.contains("sha256") && description["sha256"] == sha256(stored->binary)) {
        const auto output = description.get<BuildOutput>();
        return Build{output.ok ? Verdict::correct : Verdict::compile_error, output,
                     put_text(lab_.evaluator, stored->binary)};
      }
    }
    return compile(job, key, stop, simulator);
  });
}

std::shared_ptr<const Build> Builder::find_build(const Variant& variant, const Instance& instance) {
  try {
    return builds_.find(build_key(job_for(variant.candidate, realize(variant, instance), {}), {}));
  } catch (const Rejection&) {
    return nullptr;
  }
}

Build Builder::compile(const BuildJob& job, const std::string& key, const std::stop_token& stop,
                       const Sanitizer& simulator) {
  const JobResult result = execute_job(lab_.evaluator,
                                       {.kind = Job::Kind::build,
                                        .device = job.request.device,
                                        .request = dump(job),
                                        .sanitizer = simulator,
                                        .limit_s = lab_.limits.compile_s},
                                       stop);
  lab_.workload.compile_s += result.busy_s;
  ++lab_.workload.builds;
  if (result.outcome == JobResult::Outcome::timed_out) {
    return {Verdict::timeout,
            {.log = fmt::format("compiling took more than {} s; --compile-timeout sets that limit",
                                lab_.limits.compile_s)},
            {},
            result.busy_s};
  }
  if (result.outcome == JobResult::Outcome::crashed)
    return {Verdict::compile_error, {.log = "the compiler failed: " + crash_reason(result)}};

  Build made{Verdict::correct, Json::parse(result.reply).get<BuildOutput>(), {}, result.busy_s};
  if (!made.output.ok && blames_machine(made.output.log))
    throw TransientRejection(Verdict::compile_error, first_errors(made.output.log));
  if (!made.output.ok) made.verdict = Verdict::compile_error;
  const std::string binary = made.output.ok ? get_text(lab_.evaluator, made.binary = result.blobs.at(0)) : "";
  Json description = made.output;
  description["sha256"] = sha256(binary);
  if (made.output.ok || !may_be_cured(made.output.log))
    lab_.archive.store_build(key, {dump(description), binary});
  return made;
}

std::string Builder::build_own(std::string source, const std::stop_token& stop) {
  const auto made = build({{.source = std::move(source), .device = lab_.device}}, stop);
  if (made->verdict != Verdict::correct) {
    fail_missing("{} cannot compile kf's own kernels for {}: {}", lab_.device.compiler, lab_.device.name,
                 first_errors(made->output.log));
  }
  return made->binary;
}

Realization Builder::realize(const Variant& variant, const Instance& instance, std::int32_t seed) const {
  try {
    if (const auto unmet = variant.candidate.unmet_requirement(variant.point, instance, lab_.device)) {
      throw Rejection(Verdict::invalid, *unmet);
    }
    return variant.candidate.realize(variant.point, instance, lab_.device, seed);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) throw;
    throw Rejection(Verdict::invalid, error.what());
  }
}

Program Builder::program(const Variant& variant, const Instance& instance, const std::stop_token& stop,
                         std::int32_t seed, const Sanitizer& simulator) {
  Realization realization = realize(variant, instance, seed);
  BuildJob job = job_for(variant.candidate, realization, stop);
  if (!simulator.simulated_device.empty()) job.request.device.id = simulator.simulated_device;
  const auto made = build(job, stop, simulator.simulated_device.empty() ? Sanitizer{} : simulator);
  if (made->verdict != Verdict::correct) {
    const std::string errors = first_errors(made->output.log);
    const bool lacks_header = mentions(errors, "No such file") || mentions(errors, "file not found");
    throw Rejection(made->verdict,
                    lacks_header ? errors + "\nName the header's folder in the task's \"include\"." : errors);
  }
  if (lab_.task.compiler == CompilerChoice::automatic && made->output.compiler.starts_with("nvcc")) {
    const std::string_view log = made->output.log;
    lab_.warnings.add(fmt::format(
        R"({}, so kf uses nvcc, which takes longer; give the task "compiler": "nvcc" to choose that yourself)",
        abbreviate(log.substr(0, log.find('\n')), 300)));
  }
  Program linked{made->binary, {}, made->output.globals, std::move(realization.plan)};
  for (PlannedLaunch& launch : linked.plan.launches) {
    linked.symbols[launch.kernel] = fit_signature(launch, made->output.kernels, lab_.warnings);
  }
  return linked;
}

}  // namespace kf
