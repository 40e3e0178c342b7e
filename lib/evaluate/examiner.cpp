#include "evaluate/examiner.hpp"

#include <algorithm>
#include <future>
#include <random>
#include <set>

#include "base/hash.hpp"
#include "evaluate/jobs.hpp"
#include "evaluate/precision_audit.hpp"
#include "evaluate/statistics.hpp"

namespace kf {
namespace {

/// The search's cases are the same for every candidate, so that their expected values stay on the device.
constexpr std::uint64_t search_seed = 1;
constexpr std::size_t least_passed_cases = 20;

std::uint64_t fresh_seed() {
  std::random_device entropy;
  return (std::uint64_t{entropy()} << 16) ^ entropy();  // Under 2^53, so that JSON readers keep it exact.
}

/// How many binaries a depth may need beyond the timed one. Only sizes that are compiled in need any.
std::size_t allowed_builds(Depth depth) {
  if (depth == Depth::trial) return 0;
  return depth == Depth::leader ? 2 : 24;
}

CheckRequest check_for(Depth depth, std::size_t index) {
  if (depth == Depth::trial) return {};
  // A checksum names the input that was changed; protection also catches one that is changed back.
  return {.runs = depth == Depth::winner && index % 4 == 0 ? 4 : 2,
          .protect_inputs = index % 2 == 1,
          .poison_shared = true,
          .disturb = depth == Depth::winner};
}

}  // namespace

Trial failed_trial(const CaseResult& result) {
  return {.verdict = result.verdict, .reason = result.reason, .is_transient = result.is_transient};
}

Examiner::Examiner(const Lab& lab, Builder& builder, References references, Sizes shape)
    : lab_(lab),
      builder_(builder),
      runner_(lab, builder, std::move(references)),
      shape_(std::move(shape)),
      instance_(instantiate(lab.task, shape_)) {}

std::string Examiner::check_identity(const std::stop_token& stop) {
  return hash_parts({std::to_string(checker_version), hash_contract(lab_.task),
                     runner_.identity({shape_, search_seed}, stop),
                     dump({shape_, lab_.task.flags, lab_.task.compiler}), lab_.device.compiler,
                     lab_.device.name});
}

bool Examiner::is_the_reference(const Variant& variant) const {
  return !runner_.references().is_independent() && variant == runner_.references().start;
}

SizeFilter Examiner::filter_for(const Variant& variant) const {
  return [this, &variant](const Sizes& sizes) { return runner_.accepts(variant, sizes); };
}

CaseResult Examiner::run_on_shape(const Variant& variant, const Case& wanted, const RunOptions& options,
                                  const std::stop_token& stop) {
  // First, and outside the case, because a compile error has nothing to do with the inputs.
  if (const std::optional<CaseResult> failure = audit(variant, wanted, stop)) return *failure;
  return runner_.run(variant, wanted, options, stop);
}

CaseResult Examiner::check_first(const Variant& variant, const std::stop_token& stop) {
  CaseResult result =
      run_on_shape(variant, {shape_, search_seed}, {.check = {.runs = 2, .screen = true}}, stop);
  if (result.is_unusable && result.is_transient)
    fail_missing("{} cannot hold this task: {}", lab_.device.name, result.reason);
  if (result.is_unusable && !is_the_reference(variant)) {
    fail_input(
        "{}: the {} fails: {}", lab_.task.origin,
        runner_.references().is_independent() ? "reference" : "starting kernel, which is the reference,",
        result.reason);
  }
  result.is_unusable = false;
  lab_.warnings.add(result.reply.warnings);
  return result;
}

Trial Examiner::run_trial(const Variant& variant, double to_beat_us, const std::stop_token& stop) {
  const TimingRequest timing{.min_rounds = 3,
                             .max_rounds = 15,
                             .budget_s = lab_.device.is_cpu ? 0.15 : 0.03,
                             .to_beat_us = to_beat_us};
  RunOptions options{.timing = timing};
  // A hang holds the only device, and the full limit could outlast a short search.
  if (to_beat_us > 0 && !lab_.limits.is_trial_limit_chosen) {
    options.limit_s = std::min(lab_.limits.trial_s, 1.5 + (100 * to_beat_us / 1e6));
  }
  const CaseResult timed = run_on_shape(variant, {shape_, search_seed}, options, stop);
  if (!timed.passed()) return failed_trial(timed);
  if (const SuiteResult small = run_suite(variant, Depth::trial, stop); small.failure)
    return failed_trial(*small.failure);
  if (timed.reply.candidate_us.empty()) {
    lab_.warnings.add(
        fmt::format("some trials could not be timed, and were not kept: {}", timed.reply.reason));
    return {.reason = timed.reply.reason, .is_transient = true};
  }
  return {.time_us = median(timed.reply.candidate_us)};
}

std::optional<double> Examiner::retime(const Variant& variant, const std::stop_token& stop) {
  const TimingRequest timing{.min_rounds = 3, .max_rounds = 30, .budget_s = lab_.device.is_cpu ? 0.25 : 0.05};
  const CaseResult timed = runner_.run(variant, {shape_, search_seed}, {.timing = timing}, stop);
  if (!timed.passed() || timed.reply.candidate_us.empty()) return std::nullopt;
  return median(timed.reply.candidate_us);
}

std::vector<Case> Examiner::cases_for(const Variant& variant, Depth depth, std::uint64_t seed,
                                      const std::stop_token& stop) {
  constexpr double slow_reference_s = 0.1;
  std::vector<Case> cases = plan_cases({lab_.task, shape_, filter_for(variant), depth, seed,
                                        runner_.reference_s() > slow_reference_s,
                                        lab_.device.is_cpu ? 0 : lab_.device.memory_bytes / 4 * 3});
  const auto job_at = [&](const Instance& instance) {
    return builder_.job_for(variant.candidate, builder_.realize(variant, instance), stop);
  };
  std::set<std::string> admitted{dump(job_at(instance_))};
  std::vector<std::future<void>> builds;
  const auto is_admitted = [&](const Case& each) {
    try {
      const BuildJob job = job_at(runner_.instance_for(each));
      if (admitted.contains(dump(job))) return true;
      if (admitted.size() > allowed_builds(depth) && each.sizes != shape_) return false;
      admitted.insert(dump(job));
      builds.push_back(std::async(std::launch::async, [this, job, &stop] { builder_.build(job, stop); }));
      return true;
    } catch (const Rejection&) {
      return true;  // Running the case gives this verdict, unless the reference cannot take it either.
    }
  };
  for (const Case& each : cases) {
    if (each.is_essential) is_admitted(each);
  }
  std::erase_if(cases, std::not_fn(is_admitted));
  return cases;
}

CaseResult Examiner::run_case(const Variant& variant, const Case& wanted, const RunOptions& options,
                              const std::stop_token& stop) {
  const auto is_flaw = [](const CaseResult& result) {
    return result.blames_reference && (result.verdict == Verdict::wrong || result.verdict == Verdict::fault);
  };
  CaseResult result = runner_.run(variant, wanted, options, stop);
  // A starting kernel with 32-bit indices is still worth tuning; the certificate lists that case as not run.
  if (!is_flaw(result) || runner_.references().is_independent() || wanted.is_giant) return result;
  if (!is_the_reference(variant) && wanted.sizes == shape_) return result;
  // With no answer to compare with, the variant must at least stay in bounds and write its outputs.
  const References itself{.start = variant, .setup = runner_.references().setup};
  CaseResult alone =
      is_the_reference(variant) ? result : CaseRunner(lab_, builder_, itself).run(variant, wanted, {}, stop);
  alone.is_unusable = false;
  return is_flaw(alone) ? alone : result;
}

std::optional<CaseResult> Examiner::audit(const Variant& variant, const Case& wanted,
                                          const std::stop_token& stop) {
  try {
    const Instance instance = runner_.instance_for(wanted);
    builder_.program(variant, instance, stop);
    audit_precision(lab_, builder_, variant, runner_.references().start, instance, stop);
    return std::nullopt;
  } catch (const Rejection& rejection) {
    return CaseResult{.tried = wanted,
                      .verdict = rejection.verdict,
                      .reason = rejection.what(),
                      .is_transient = dynamic_cast<const TransientRejection*>(&rejection) != nullptr};
  }
}

SuiteResult Examiner::run_suite(const Variant& variant, Depth depth, const std::stop_token& stop) {
  SuiteResult suite;
  const bool is_final = depth == Depth::winner;
  std::vector<Case> cases =
      cases_for(variant, depth, is_final ? lab_.check_seed.value_or(fresh_seed()) : search_seed, stop);
  const std::size_t planned = cases.size();
  std::size_t passed = 0;
  for (std::size_t index = 0; index < cases.size() && !suite.failure; ++index) {
    const RunOptions options{check_for(depth, index)};
    const CaseResult& result = suite.cases.emplace_back(run_case(variant, cases[index], options, stop));
    if (result.failed()) suite.failure = is_final ? shrink(variant, result, options, stop) : result;
    if (result.passed()) ++passed;
    if (result.passed() && is_final && result.tried.sizes != shape_) {
      // Another size may compile to other code.
      const std::optional<CaseResult> found = audit(variant, result.tried, stop);
      if (found && found->verdict == Verdict::wrong) suite.failure = found;
    }
    // Ordinary inputs at the shape itself make up for cases that could not be used.
    suite.is_short = is_final && passed < (has_random_inputs(lab_.task) ? least_passed_cases : 1);
    if (suite.is_short && index + 1 == cases.size() && index < planned + least_passed_cases) {
      cases.push_back({shape_, cases.back().seed + 1});
    }
  }
  return suite;
}

CaseResult Examiner::shrink(const Variant& variant, CaseResult failure, const RunOptions& options,
                            const std::stop_token& stop) {
  // Each fault costs a new worker, and each hang the whole limit.
  int attempts = 0;
  if (failure.verdict == Verdict::wrong) attempts = 24;
  if (failure.verdict == Verdict::fault) attempts = 4;
  for (const auto& [name, range] : free_sizes(lab_.task)) {
    for (bool is_smaller = true; is_smaller;) {
      is_smaller = false;
      const std::int64_t size = failure.tried.sizes.at(name);
      for (const std::int64_t value : {range.low, (size / 8) | 1, (size / 2) | 1, size / 2}) {
        Case smaller = failure.tried;
        smaller.sizes[name] = std::max(value, range.low);
        smaller.sizes = nearest_sizes(lab_.task, failure.tried.sizes, smaller.sizes, filter_for(variant));
        if (smaller.sizes.at(name) >= size || attempts-- <= 0) continue;
        CaseResult result = run_case(variant, smaller, options, stop);
        is_smaller = result.failed() && result.verdict == failure.verdict;
        if (!is_smaller) continue;
        failure = std::move(result);
        break;
      }
    }
  }
  return failure;
}

Confirmation Examiner::confirm(const Variant& variant, const std::optional<Variant>& baseline,
                               double budget_s, const std::stop_token& stop) {
  // Eleven pairs are the fewest that give a 99% bound with one of them an outlier.
  const TimingRequest timing{
      .min_rounds = 11, .max_rounds = 40, .budget_s = budget_s, .verify_every_run = true};
  const RunOptions options{.timing = timing, .rival = baseline, .fresh_worker = true};
  Confirmation confirmation{runner_.run(variant, {shape_, fresh_seed()}, options, stop)};
  const RunReply& reply = confirmation.run.reply;
  if (!confirmation.run.passed() || reply.candidate_us.empty()) return confirmation;
  confirmation.candidate_us = median(reply.candidate_us);
  if (reply.rival_us.empty()) return confirmation;
  confirmation.baseline_us = median(reply.rival_us);
  confirmation.speedup_low = std::min(speedup_lower_bound(reply.rival_us, reply.candidate_us),
                                      *confirmation.baseline_us / *confirmation.candidate_us);
  return confirmation;
}

std::vector<Case> Examiner::small_cases(const Variant& variant, Depth depth) const {
  std::vector<Case> cases =
      plan_cases({lab_.task, shape_, filter_for(variant), depth, lab_.check_seed.value_or(fresh_seed())});
  for (Case& each : cases) each.distribution = Distribution::signed_values;
  return cases;
}

}  // namespace kf
