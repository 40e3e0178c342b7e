#include "engine/profile/leader_profiler.hpp"

#include "engine/profiling.hpp"
#include "profile/rules/rulebook.hpp"

namespace kf {

double first_profile_seconds(double time_us) {
  // CUPTI's start; then some thirty runs, of which one is slowed down by patching.
  return 1.5 + (100 * time_us / 1e6);
}

LeaderProfiler::LeaderProfiler(Session& session, Examiner& examiner)
    : session_(session), examiner_(examiner) {
  const Options& options = session.options();
  if (!options.rules.empty()) Rulebook::load(options.rules);
  if (options.objective != "time" && session.lab().device.language != Language::cuda) {
    fail_missing(
        "--objective {} needs an NVIDIA GPU's energy counter, and the device is {}; use --objective time",
        options.objective, session.lab().device.id);
  }
}

void LeaderProfiler::offer(const Variant& variant, double time_us) {
  if (!session_.options().profiles_trials) return;
  const std::scoped_lock lock(mutex_);
  waiting_.emplace_back(variant, time_us);
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  offered_.notify_one();
}

void LeaderProfiler::work(const std::stop_token& stop) {
  constexpr double device_share = 0.04;
  const auto start = Clock::now();
  double spent_s = 0;
  std::unique_lock lock(mutex_);
  while (offered_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const auto [variant, time_us] = waiting_.front();
    waiting_.pop_front();
    const double cost_s = first_profile_seconds(time_us) - (spent_s > 0 ? 1 : 0);
    const bool may_run = waiting_.empty() && session_.lab().device.language == Language::cuda &&
                         spent_s + cost_s < device_share * seconds_since(start);
    lock.unlock();
    const auto began = Clock::now();
    try {
      profile_variant(session_, examiner_, variant, may_run ? ProfileDepth::full : ProfileDepth::code, stop);
    } catch (const std::exception& error) {
      if (!stop.stop_requested())
        session_.lab().warnings.add(fmt::format("a trial could not be profiled: {}", error.what()));
    }
    if (may_run) spent_s += seconds_since(began);
    lock.lock();
  }
}

}  // namespace kf
