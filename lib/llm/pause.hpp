#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace kf {

/// Sleeps, and throws Error(cancelled) as soon as `stop` is requested.
inline void pause_for(double seconds, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, after_seconds(seconds), [] { return false; });
  if (stop.stop_requested()) fail_cancelled();
}

}  // namespace kf
