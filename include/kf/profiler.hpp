#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kf/device_info.hpp"

namespace kf {

/// Named numbers. One that could not be had is left out, never zero.
struct Readings {
  std::map<std::string, double> metrics;
  std::map<std::string, std::string> unknown;  ///< Why a metric was left out.
  /// Source lines, such as "softmax.cu:12", by what happens there, such as "atomics"; the busiest first.
  std::map<std::string, std::vector<std::string>> places;
};

struct ProfilerReport {
  Readings run;                    ///< Of all launches together. Rules see these at each launch too.
  std::vector<Readings> launches;  ///< None, or one for each of the subject's.
};

/// One `launch` directive.
struct ProfiledLaunch {
  std::string kernel;  ///< As the directive names it.
  std::string symbol;  ///< In the binary.
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::int64_t shared_bytes = 0;  ///< Beyond what the kernel declares.
  std::int64_t repeat = 1;
};

/// Runs the candidate on the task's inputs, as often as a profiler needs. Each method waits for the device,
/// and throws DeviceError, which a profiler must let pass.
class Replay {
 public:
  using Listener = std::function<void(std::size_t launch)>;

  virtual ~Replay() = default;

  /// From fresh outputs and an empty cache. The listeners, which may be empty, are called just before and
  /// after each launch is queued; of one that repeats, only around the second repetition.
  virtual void run_once(const Listener& before, const Listener& after) = 0;
  /// Once, as a trial is timed. Returns the microseconds.
  virtual double run_timed() = 0;
  /// With nothing between the runs.
  virtual void run_repeatedly(std::int64_t count) = 0;
};

/// What is being profiled. All of it is valid only during `collect`.
struct ProfileSubject {
  DeviceInfo device;
  std::vector<ProfiledLaunch> launches;
  std::vector<std::string> counters;  ///< The hardware counters that the rules want, by the vendor's names.
  Replay* replay = nullptr;           ///< Only in a worker.
  std::string_view binary;            ///< Only in the host, like the log.
  std::string_view build_log;
};

/// One source of metrics. It is used by one thread, and may keep state from one subject to the next.
class Profiler {
 public:
  virtual ~Profiler() = default;

  virtual std::string_view name() const = 0;
  /// Throws Error(missing), with the cause and its remedy, if it can measure nothing here.
  virtual ProfilerReport collect(const ProfileSubject& subject) = 0;
};

}  // namespace kf
