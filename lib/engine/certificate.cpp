#include "engine/certificate.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "device/plugin/backend.hpp"
#include "engine/shape_json.hpp"
#include "evaluate/precision_audit.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

Json check_entry(const std::string& name, const std::string& not_run_because,
                 const std::string& failure = {}) {
  if (!failure.empty()) return {{"name", name}, {"status", "failed"}, {"reason", failure}};
  if (!not_run_because.empty()) return {{"name", name}, {"status", "not run"}, {"reason", not_run_because}};
  return {{"name", name}, {"status", "passed"}};
}

Json describe_cases(const SuiteResult& suite) {
  Json cases = Json::array();
  for (const CaseResult& each : suite.cases) {
    Json entry{{"seed", each.tried.seed},
               {"sizes", each.tried.sizes},
               {"inputs", each.description},
               {"status", "passed"}};
    if (!each.passed())
      entry.update({{"status", each.is_unusable ? "not run" : "failed"}, {"reason", each.reason}});
    if (!each.shrunk_because.empty()) entry["inputs_shrunk_because"] = each.shrunk_because;
    cases.push_back(entry);
  }
  return cases;
}

/// The least and greatest value of each size among the cases that passed.
Json describe_coverage(const SuiteResult& suite) {
  std::map<std::string, std::array<std::int64_t, 2>> ranges;
  for (const CaseResult& each : suite.cases) {
    if (!each.passed()) continue;
    for (const auto& [name, size] : each.tried.sizes) {
      auto& range = ranges.try_emplace(name, std::array{size, size}).first->second;
      range = {std::min(range[0], size), std::max(range[1], size)};
    }
  }
  return ranges;
}

Json describe_errors(const SuiteResult& suite) {
  std::map<std::string, OutputErrors> totals;
  std::map<std::string, double> tightest_rtol;
  for (const CaseResult& each : suite.cases) {
    for (const OutputErrors& errors : each.reply.errors) {
      OutputErrors& total = totals[errors.name];
      total.compared += errors.compared;
      total.max_error = std::max(total.max_error, errors.max_error);
      total.worst_share = std::max(total.worst_share, errors.worst_share);
      total.rtol = std::max(total.rtol, errors.rtol);
      total.ulps.resize(errors.ulps.size());
      std::ranges::transform(total.ulps, errors.ulps, total.ulps.begin(), std::plus());
      double& tightest = tightest_rtol.try_emplace(errors.name, errors.rtol).first->second;
      tightest = std::min(tightest, errors.rtol);
    }
  }
  constexpr auto buckets =
      std::to_array<const char*>({"0", "1", "2-3", "4-15", "16-255", "256-65535", "65536+"});
  Json outputs = Json::object();
  for (const auto& [name, total] : totals) {
    Json histogram;
    for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket)
      histogram[buckets[bucket]] = total.ulps.at(bucket);
    outputs[name] = {{"elements_compared", total.compared},
                     {"max_abs_error", total.max_error},
                     {"worst_share_of_tolerance", total.worst_share},
                     {"tightest_rtol", tightest_rtol[name]},
                     {"widest_rtol", total.rtol},
                     {"ulp_histogram", histogram}};
  }
  return outputs;
}

Json describe_checks(const Lab& lab, const Sizes& shape, const Certification& found) {
  const SuiteResult& suite = found.suite;
  const std::string failure = suite.failure ? suite.failure->reason : "";
  // These run within the cases, so a failure there leaves the rest undone.
  const std::string cut_short = !found.skipped_because.empty() ? found.skipped_because
                                : suite.failure                ? "an earlier check failed"
                                                               : "";
  const auto unless = [&](bool is_possible, const char* reason) {
    return !cut_short.empty() || is_possible ? cut_short : reason;
  };
  const bool has_other_sizes = std::ranges::any_of(
      suite.cases, [&](const CaseResult& each) { return each.passed() && each.tried.sizes != shape; });
  const bool controls_memory = lab.device.language == Language::cuda || lab.device.is_cpu;
  const bool is_plugin = lab.backend.name() == plugin::backend_name;
  const auto if_controlled = [&](const char* reason) {
    return is_plugin ? unless(false, "a plug-in back end cannot do this") : unless(controls_memory, reason);
  };

  Json checks = Json::array();
  checks.push_back(check_entry("every output element against the reference", found.skipped_because, failure));
  checks.back()["cases"] = describe_cases(suite);
  checks.push_back(check_entry("fresh random and stress inputs",
                               unless(has_random_inputs(lab.task), "every input comes from a file")));
  checks.push_back(check_entry(
      "other sizes",
      unless(has_other_sizes, lab.task.vary.empty()
                                  ? "the task has no \"vary\""
                                  : "\"vary\" offers none that the kernel and the reference both take")));
  checks.push_back(check_entry(
      is_plugin ? "poisoned outputs and scratch" : "poisoned outputs, scratch and shared memory", cut_short));
  checks.push_back(check_entry(
      is_plugin ? "inputs and bands unchanged" : "inputs, bands and variables unchanged", cut_short));
  checks.push_back(check_entry("guard pages", if_controlled("OpenCL cannot unmap a GPU's memory")));
  checks.push_back(
      check_entry("repeated runs under disturbed scheduling",
                  if_controlled("OpenCL runs one kernel at a time here; runs were only repeated")));
  checks.push_back(
      check_entry(is_plugin ? "precision audit of the source alone" : "precision audit",
                  unless(is_audited(lab.task), "the task has no f32 or f64 output, or allows fast math")));
  if (found.sanitizers.empty()) {
    for (const Sanitizer& sanitizer : lab.backend.sanitizers(false))
      checks.push_back(check_entry(sanitizer.name, cut_short));
  }
  for (const SanitizerResult& sanitizer : found.sanitizers) {
    checks.push_back(check_entry(sanitizer.name, sanitizer.not_run_because, sanitizer.finding));
    checks.back().update({{"sizes", sanitizer.covered}, {"sizes_not_run", sanitizer.skipped}});
  }
  return checks;
}

Json describe_confirmation(const Confirmation& confirmation) {
  const RunReply& reply = confirmation.run.reply;
  if (!confirmation.candidate_us)
    return {{"status", "not run"}, {"reason", reply.reason.empty() ? "cancelled" : reply.reason}};
  Json timing{{"status", "passed"},
              {"seed", confirmation.run.tried.seed},
              {"timer", reply.timer},
              {"cache", "cold"},
              {"samples", reply.candidate_us.size()},
              {"discarded_samples", reply.discarded},
              {"time_us", *confirmation.candidate_us}};
  if (confirmation.baseline_us) {
    timing.update({{"baseline_us", *confirmation.baseline_us},
                   {"speedup", *confirmation.baseline_us / *confirmation.candidate_us},
                   {"speedup_low", confirmation.speedup_low},
                   {"confidence", 0.99}});
  }
  timing["throttling_and_contention"] =
      reply.clock_mhz ? Json{{"status", "passed"}, {"lowest_clock_mhz", *reply.clock_mhz}}
                      : Json{{"status", "not run"}, {"reason", "the device offers no way to tell"}};
  return timing;
}

}  // namespace

Json describe_certification(Session& session, Examiner& examiner, const Variant& variant,
                            const Certification& certification, const Confirmation* confirmation) {
  const Lab& lab = session.lab();
  const bool is_independent = examiner.runner().references().is_independent();
  Json entry{{"shape", shape_to_json(session.lab().task, examiner.shape())},
             {"source_sha256", sha256(confirmation != nullptr ? variant.candidate.winner_text(variant.point)
                                                              : variant.candidate.source().text)},
             {"knobs", knobs_to_json(variant.candidate.knobs(), variant.point)},
             {"compiler", certification.compiler.empty() ? lab.device.compiler : certification.compiler}};
  if (certification.failure) {
    entry.update({{"verdict", to_string(certification.failure->verdict)},
                  {"claim", "none"},
                  {"reason", certification.failure->reason}});
  } else if (!certification.skipped_because.empty()) {
    entry.update(
        {{"verdict", "not certified"}, {"claim", "none"}, {"reason", certification.skipped_because}});
  } else {
    entry.update(
        {{"verdict", "correct"},
         {"claim", is_independent ? "agrees with the reference" : "agrees with the starting kernel"}});
  }
  entry["cases_passed"] = std::ranges::count_if(certification.suite.cases, &CaseResult::passed);
  entry["sizes_covered"] = describe_coverage(certification.suite);
  entry["checks"] = describe_checks(lab, examiner.shape(), certification);
  entry["errors"] = describe_errors(certification.suite);
  if (confirmation != nullptr) entry["confirmation"] = describe_confirmation(*confirmation);
  for (const char* target : {"sm_80", "sm_90"}) {
    const auto known = certification.compiles_for.find(target);
    const char* why = lab.device.language == Language::cuda ? "not run: the kernel was not certified"
                                                            : "not run: the kernel is not CUDA";
    entry["compiles_for"][target] =
        known != certification.compiles_for.end() ? Json(known->second) : Json(why);
  }
  return entry;
}

Json make_certificate(const Session& session, Json shapes) {
  const Lab& lab = session.lab();
  return {{"format", 1},
          {"note", "Evidence from tests on the cases listed. Other inputs and sizes were not tried."},
          {"kf", KF_VERSION},
          {"checker", checker_version},
          {"task", lab.task.name},
          {"task_sha256", hash_contract(lab.task)},
          {"precision", to_string(lab.task.precision)},
          {"reference", session.reference_kind()},
          {"device", lab.device.name},
          {"driver", lab.device.driver},
          {"compiler", lab.device.compiler},
          {"sandbox", check_entry("Landlock and seccomp", session.sandbox_problem())},
          {"warnings", lab.warnings.all()},
          {"shapes", std::move(shapes)}};
}

}  // namespace kf
