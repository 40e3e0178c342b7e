#pragma once

#include <memory>
#include <string>
#include <vector>

#include "device/cuda/queue.hpp"

namespace kf::cuda {

/// Times intervals of queued work on the device's own clock.
class Timer {
 public:
  virtual ~Timer() = default;

  virtual std::string name() const = 0;
  virtual void begin() = 0;
  virtual void end() = 0;
  /// In microseconds. The queue must be idle.
  virtual std::vector<double> take() = 0;
};

/// Throws Error(missing) if CUPTI is absent or refuses, as it does under another profiler.
std::unique_ptr<Timer> make_cupti_timer();
/// A pair of events reads about 5 µs too long, so this is the fallback.
std::unique_ptr<Timer> make_event_timer(Queue& queue);

}  // namespace kf::cuda
