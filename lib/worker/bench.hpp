#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/lru_cache.hpp"
#include "worker/harness.hpp"
#include "worker/protocol.hpp"

namespace kf {

struct LoadedBinary {
  std::unique_ptr<Module> module;
  std::map<std::string, std::string> initial_globals;
};

/// An open device with what outlives a job on it.
class Bench {
 public:
  /// Tells the host what runs now, and for how many seconds it may; 0 is the job's own limit.
  using StepListener = std::function<void(std::string_view step, double limit_s)>;

  Bench(std::unique_ptr<Device> device, std::string_view harness_binary, fs::path blob_folder,
        StepListener listener);

  Device& device() { return *device_; }
  Harness& harness() { return harness_; }

  void begin_step(std::string_view name, double limit_s = 0);
  std::shared_ptr<LoadedBinary> load(const Program& program);
  /// For when a kernel has changed its module's variables.
  void forget_binaries() { binaries_.clear(); }
  void upload(const std::string& blob, Buffer& buffer) const;

  /// The highest clock seen so far, against which throttling is judged.
  double best_clock_mhz = 0;
  /// From plug-ins. Every full profile runs them.
  std::vector<std::unique_ptr<Profiler>> outside_profilers;

 private:
  std::unique_ptr<Device> device_;
  Harness harness_;
  fs::path blob_folder_;
  StepListener listener_;
  std::string_view step_ = step::harness;
  double step_limit_s_ = 0;
  LruCache<LoadedBinary> binaries_{16};
};

}  // namespace kf
