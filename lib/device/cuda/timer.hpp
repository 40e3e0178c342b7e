#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/cuda/queue.hpp"

namespace kf::cuda {

struct DeviceSpan {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  bool is_kernel = true;  ///< Otherwise, it fills memory.
};

/// Times intervals of queued work on the device's own clock.
class Timer {
 public:
  virtual ~Timer() = default;

  virtual std::string name() const = 0;
  virtual void begin() = 0;
  virtual void end() = 0;
  /// In microseconds. The queue must be idle.
  virtual std::vector<double> take() = 0;
  /// What ran in the last interval that was taken, by start; empty if the timer cannot tell.
  virtual std::vector<DeviceSpan> last_timeline() const { return {}; }
  /// Stops tracing until `wake`, which may wait for the device.
  virtual void rest() {}
  virtual void wake() {}
};

/// Throws Error(missing) if CUPTI is absent or refuses, as it does under another profiler.
std::unique_ptr<Timer> make_cupti_timer();
/// A pair of events reads about 5 µs too long, so this is the fallback.
std::unique_ptr<Timer> make_event_timer(Queue& queue);

}  // namespace kf::cuda
