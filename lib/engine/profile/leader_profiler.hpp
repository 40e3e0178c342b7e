#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "engine/session.hpp"

namespace kf {

/// Profiles a search's new leaders into the archive, on a thread of its own, so that no trial waits for it.
/// Each gets its code read; the device is taken only for a small share of the search's time.
class LeaderProfiler {
 public:
  /// Throws, before any time is spent, if the options name a bad rule or an objective that cannot be
  /// measured.
  LeaderProfiler(Session& session, Examiner& examiner);

  /// Safe from any thread.
  void offer(const Variant& variant, double time_us);

 private:
  void work(const std::stop_token& stop);

  Session& session_;
  Examiner& examiner_;
  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::deque<std::pair<Variant, double>> waiting_;
  std::jthread thread_;
};

/// About how long a full profile of a kernel holds the device, in a worker that has made none yet.
double first_profile_seconds(double time_us);

}  // namespace kf
