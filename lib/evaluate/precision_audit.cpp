#include "evaluate/precision_audit.hpp"

#include <algorithm>
#include <set>

#include "base/lines.hpp"
#include "evaluate/rename.hpp"

namespace kf {
namespace {

std::vector<std::string> approximate_functions(Language language) {
  if (language == Language::cuda) {
    return {"__expf", "__exp10f",  "__logf", "__log2f", "__log10f", "__sinf",
            "__cosf", "__sincosf", "__tanf", "__tanhf", "__powf",   "__fdividef"};
  }
  std::vector<std::string> names;
  for (const std::string function : {"cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr",
                                     "recip", "rsqrt", "sin", "sqrt", "tan"}) {
    names.insert(names.end(), {"native_" + function, "half_" + function});
  }
  return names;
}

/// The compiler decides what counts: with each call tied to a function that has no body, linking fails only
/// if a call survives the preprocessor, templates and constant conditions.
bool calls_function(Builder& builder, BuildJob job, const std::string& name, const std::stop_token& stop) {
  if (!rename_identifier(job.request.source, name, "kf_audited")) return false;
  const bool is_cuda = job.request.device.language == Language::cuda;
  job.request.source.insert(
      0, fmt::format(
             "{}void kf_audit_marker(void);\n#define kf_audited(...) (kf_audit_marker(), {}(__VA_ARGS__))\n",
             is_cuda ? "extern \"C\" __device__ " : "", name));
  const auto audited = builder.build(job, stop);
  if (audited->verdict != Verdict::compile_error) return false;
  const std::string& log = audited->output.log;
  // The macro is not expanded where the name stands alone, as in (native_exp)(x).
  if (mentions(log, "undeclared identifier 'kf_audited'") || mentions(log, "\"kf_audited\" is undefined"))
    return true;
  // Any other error that names the macro comes from a kernel's own function of that name.
  return mentions(log, "kf_audit_marker") && !mentions(log, "kf_audited");
}

}  // namespace

bool is_audited(const Task& task) {
  const bool has_wide_output = std::ranges::any_of(task.arguments, [](const Argument& argument) {
    return argument.access != Access::in &&
           (argument.type == DataType::f32 || argument.type == DataType::f64);
  });
  const bool asks_for_fast_math = std::ranges::any_of(
      task.flags, [](const std::string& flag) { return mentions(flag, "fast") && mentions(flag, "math"); });
  return task.precision != Precision::fast && has_wide_output && !asks_for_fast_math;
}

void audit_precision(const Lab& lab, Builder& builder, const Variant& variant,
                     const std::optional<Variant>& start, const Instance& instance,
                     const std::stop_token& stop) {
  if (!is_audited(lab.task) || variant == start) return;
  const auto job_of = [&](const Variant& each) {
    return builder.job_for(each.candidate, builder.realize(each, instance), stop);
  };
  const BuildJob job = job_of(variant);
  const std::optional<BuildJob> start_job = start ? std::optional(job_of(*start)) : std::nullopt;
  const auto reject = [&](const std::string& what) {
    throw Rejection(
        Verdict::wrong,
        fmt::format(
            "uses {}, which precision \"{}\" forbids; if that is acceptable, set \"precision\": \"{}\"", what,
            to_string(lab.task.precision), what == "tf32" ? "tf32" : "fast"));
  };

  std::set<std::string, std::less<>> allowed;
  for (const Argument& argument : lab.task.arguments) allowed.emplace(traits(argument.type).name);
  if (lab.task.precision == Precision::tf32) allowed.emplace("tf32");
  if (start_job) {
    const auto built = builder.build(*start_job, stop);
    allowed.insert(built->output.shortcuts.begin(), built->output.shortcuts.end());
  }
  const auto built = builder.build(job, stop);
  for (const std::string& shortcut : built->output.shortcuts) {
    if (!allowed.contains(shortcut)) reject(shortcut);
  }
  std::vector<std::string> forbidden = approximate_functions(lab.device.language);
  if (lab.device.language == Language::opencl && !allowed.contains("f16")) {
    for (const char* width : {"", "2", "4", "8", "16"}) {
      for (const char* rounding : {"", "_rte", "_rtz"})
        forbidden.push_back(fmt::format("vstore_half{}{}", width, rounding));
    }
  }
  for (const std::string& name : forbidden) {
    if (start_job && calls_function(builder, *start_job, name, stop)) continue;
    if (calls_function(builder, job, name, stop)) reject("the approximation " + name);
  }
}

}  // namespace kf
