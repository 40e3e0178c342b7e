#include "engine/rewriting/audition.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "engine/profiling.hpp"
#include "evaluate/sanitize.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

/// After this many failures, the fault is taken to be the code's and not the knobs'.
constexpr std::size_t most_failed_trials = 3;
constexpr double sanitizer_s = 5;

/// One arm's finished trials.
struct ArmRecord {
  ArmRecord(const Arm& arm, ShapeSearch& search) {
    for (Entry& entry : search.entries()) {
      if (entry.arm != &arm) continue;
      ++finished;
      if (entry.trial.time_us) timed.push_back(&entry);
      if (entry.trial.verdict != Verdict::correct) failed.push_back(&entry);
    }
    std::ranges::stable_sort(timed, {}, [](const Entry* entry) { return *entry->trial.time_us; });
  }

  std::size_t finished = 0;
  std::vector<Entry*> timed;  ///< The fastest first.
  std::vector<Entry*> failed;
};

std::string knobs_of(const Entry& entry) {
  return describe_knobs(entry.arm->candidate().knobs(), entry.point);
}

std::string tabulate_trials(const ArmRecord& record) {
  constexpr std::size_t most_times = 10;
  constexpr std::size_t most_failures = 2;
  if (record.finished < 2) return {};
  std::string table;
  for (std::size_t rank = 0; rank < record.timed.size(); ++rank) {
    const Entry& entry = *record.timed[rank];
    if (rank < most_times || rank + 1 == record.timed.size())
      table += fmt::format("- {}: {:.1f} us\n", knobs_of(entry), *entry.trial.time_us);
  }
  for (std::size_t index = 0; index < std::min(record.failed.size(), most_failures); ++index) {
    const Entry& entry = *record.failed[index];
    const std::string_view reason = entry.trial.reason;
    table += fmt::format("- {}: {}: {}\n", knobs_of(entry), to_string(entry.trial.verdict),
                         abbreviate(reason.substr(0, reason.find('\n')), 300));
  }
  return std::string(trim(table));
}

}  // namespace

void judge_rewrite(Rewrite& rewrite, const Arm& arm, ShapeSearch& search) {
  const ArmRecord record(arm, search);
  rewrite.trials = tabulate_trials(record);
  if (!record.timed.empty()) {
    const Entry& best = *record.timed.front();
    rewrite.standing = Standing::correct;
    rewrite.reason.clear();
    rewrite.time_us = *best.trial.time_us;
    rewrite.knobs = knobs_of(best);
    rewrite.source = arm.candidate().with_defaults(best.point);
  } else if (!record.failed.empty()) {
    rewrite.standing = Standing::failed;
    rewrite.verdict = record.failed.front()->trial.verdict;
    rewrite.reason = record.failed.front()->trial.reason;
    rewrite.knobs = knobs_of(*record.failed.front());
  } else if (record.finished > 0) {
    rewrite.standing = Standing::unusable;
    rewrite.reason = "the device was too disturbed to time it";
  }
}

bool Audition::wants_trial() const {
  if (trials_owed() == 0 || arm_.is_exhausted() || check_ || profile_) return false;
  const ArmRecord record(arm_, search_);
  if (!record.timed.empty()) return true;
  // The defaults go alone, so that a rewrite that is plainly broken costs little.
  if (record.finished == 0) return arm_.taken_count() == 0;
  const bool hangs = !record.failed.empty() && record.failed.front()->trial.verdict == Verdict::timeout;
  return !hangs && arm_.taken_count() < most_failed_trials;
}

void Audition::collect_check() {
  std::future<std::optional<Trial>> failure = std::move(check_->result);
  check_.reset();
  search_.overturn(*checked_, failure.get().value_or(checked_->trial));
}

bool Audition::start_check(Entry& best, const std::stop_token& stop) {
  const Variant variant = best.variant();
  Examiner& examiner = search_.examiner();
  // What becomes of a starting kernel that fails a check is for the final round to say.
  if (variant == examiner.runner().references().start) return false;
  checked_ = &best;
  if (!best.trial.is_thorough) {
    check_ = session_.host().start([&examiner, variant, stop] {
      const SuiteResult suite = examiner.run_suite(variant, Depth::leader, stop);
      return suite.failure ? std::optional(failed_trial(*suite.failure)) : std::nullopt;
    });
    return true;
  }
  // A race in the leader would pass to all its descendants, and show only in the final round.
  if (!arm_.is_rewrite() || !session_.options().certify || search_.fastest() != &best || sanitized_ == &best)
    return false;
  sanitized_ = &best;
  check_ = session_.host().start([this, &examiner, variant, stop]() -> std::optional<Trial> {
    for (const SanitizerResult& result :
         run_sanitizers(session_.lab(), session_.builder(), examiner, variant, sanitizer_s, stop)) {
      if (result.verdict != Verdict::correct) return Trial{result.verdict, result.finding};
    }
    return std::nullopt;
  });
  return true;
}

bool Audition::start_profile(const Entry& best, const std::stop_token& stop) {
  if (!session_.options().profiles_trials) return false;
  profile_ = session_.host().start([this, variant = best.variant(), stop]() -> std::string {
    try {
      return describe_profile(
          profile_variant(session_, search_.examiner(), variant, ProfileDepth::full, stop));
    } catch (const Rejection&) {
      return {};  // The verdict is the checks' to give.
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      session_.lab().warnings.add(fmt::format("the model was given no profile: {}", error.what()));
      return {};
    }
  });
  return true;
}

bool Audition::advance(bool may_have_trials, const std::stop_token& stop) {
  if ((check_ && !check_->is_done()) || (profile_ && !profile_->is_done())) return false;
  try {
    if (check_) collect_check();
    if (profile_) {
      rewrite_.findings = std::exchange(profile_, std::nullopt)->result.get();
    } else if (!stop.stop_requested()) {
      const ArmRecord record(arm_, search_);
      if (record.finished < arm_.taken_count() || (may_have_trials && wants_trial())) return false;
      if (!record.timed.empty() &&
          (start_check(*record.timed[0], stop) || start_profile(*record.timed[0], stop)))
        return false;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) throw;
  }
  if (!stop.stop_requested()) judge_rewrite(rewrite_, arm_, search_);
  return true;
}

}  // namespace kf
