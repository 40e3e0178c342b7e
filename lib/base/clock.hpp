#pragma once

#include <algorithm>
#include <chrono>

namespace kf {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

inline double seconds_until(Clock::time_point end) {
  return -seconds_since(end);
}

/// Saturates at about 30 years, so that "no limit" can be infinity.
inline Clock::time_point after_seconds(double seconds) {
  const std::chrono::duration<double> span(std::min(seconds, 1e9));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
}

}  // namespace kf
