#include "worker/profiling.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "profile/adapters/nvml.hpp"
#include "worker/fixture.hpp"

namespace kf {
namespace {

class CandidateReplay final : public Replay {
 public:
  CandidateReplay(Bench& bench, const RunJob& job)
      : device_(bench.device()),
        fixture_(bench, job.data, job.reference_limit_s),
        candidate_(fixture_.bind(*job.candidate, step::candidate, job.candidate_limit_s)) {}

  const Executable& candidate() const { return candidate_; }

  void run_once(const Listener& before, const Listener& after) override {
    begin_run();
    device_.flush_cache();
    candidate_.enqueue(before, after);
    end_run();
  }

  double run_timed() override {
    device_.take_intervals();  // Drops what a failed job left behind.
    begin_run();
    device_.flush_cache();
    device_.begin_interval();
    try {
      candidate_.enqueue();
    } catch (const DeviceError&) {
      device_.end_interval();
      throw;
    }
    device_.end_interval();
    end_run();
    return device_.take_intervals().at(0);
  }

  void run_repeatedly(std::int64_t count) override {
    device_.rest_timer();
    // What is changed in place would drift to zeros or infinities, which take less power than real data.
    const bool must_reset =
        !has_run_ || std::ranges::count(fixture_.data().buffers, Access::inout, &BufferSpec::access) > 0;
    must_reset ? begin_run() : candidate_.begin_step();
    for (std::int64_t run = 0; run < count; ++run) candidate_.enqueue();
    end_run();
  }

 private:
  void begin_run() {
    candidate_.begin_step();
    fixture_.reset_outputs(Poison::large);
    candidate_.prepare(Poison::large);
    has_run_ = true;
  }

  void end_run() {
    device_.synchronize();
    candidate_.end_step();
  }

  Device& device_;
  Fixture fixture_;
  Executable candidate_;
  bool has_run_ = false;
};

/// What every device can tell: the time of the run and of each launch, and how the driver places them.
class TimerProfiler final : public Profiler {
 public:
  TimerProfiler(Device& device, const Executable& candidate) : device_(device), candidate_(candidate) {}

  std::string_view name() const override { return "timer"; }

  ProfilerReport collect(const ProfileSubject& subject) override {
    ProfilerReport report;
    subject.replay->run_once({}, {});  // Some drivers compile at the first launch.
    if (const std::optional<Conditions> seen = device_.observe()) {
      report.run.metrics = {{"clock_mhz", seen->clock_mhz}, {"is_device_shared", seen->is_shared}};
    }
    std::vector<double> times_us = sample([&] { return std::vector{subject.replay->run_timed()}; });
    report.run.metrics["run_us"] = times_us[0];
    if (subject.launches.size() != 1 || subject.launches[0].repeat > 1)
      times_us = sample([&] { return time_each_launch(*subject.replay); });
    if (std::ranges::count(times_us, 0.0) > 0) fail_missing("the device's timer gave no times");
    for (const Launch& launch : candidate_.launches()) {
      auto& metrics = report.launches.emplace_back().metrics;
      metrics["time_us"] = times_us.at(report.launches.size() - 1);
      metrics["blocks"] = static_cast<double>(launch.grid[0] * launch.grid[1] * launch.grid[2]);
      if (subject.device.language == Language::cuda)
        metrics["blocks_per_sm"] = candidate_.module().occupancy(launch);
    }
    return report;
  }

 private:
  std::vector<double> time_each_launch(Replay& replay) {
    replay.run_once([&](std::size_t /*launch*/) { device_.begin_interval(); },
                    [&](std::size_t /*launch*/) { device_.end_interval(); });
    return device_.take_intervals();
  }

  /// The median of each of the times that `measure` gives.
  static std::vector<double> sample(const std::function<std::vector<double>()>& measure) {
    constexpr std::size_t most_samples = 5;
    constexpr double enough_s = 0.3;
    const auto start = Clock::now();
    std::vector<std::vector<double>> samples{measure()};
    while (samples.size() < most_samples && seconds_since(start) < enough_s) samples.push_back(measure());
    std::vector<double> medians;
    for (std::size_t index = 0; index < samples[0].size(); ++index) {
      std::ranges::sort(samples, {}, [&](const std::vector<double>& each) { return each.at(index); });
      medians.push_back(samples[(samples.size() - 1) / 2][index]);
    }
    return medians;
  }

  Device& device_;
  const Executable& candidate_;
};

}  // namespace

std::vector<Collected> ProfilerRack::run(const RunJob& job) {
  Device& device = bench_.device();
  if (profilers_.empty()) {
    profilers_ = device.make_profilers();
    for (auto& profiler : make_nvml_profilers()) profilers_.push_back(std::move(profiler));
  }
  CandidateReplay replay(bench_, job);
  ProfileSubject subject{.device = device.info(), .counters = job.profile.counters, .replay = &replay};
  for (const Launch& launch : replay.candidate().launches()) {
    const PlannedLaunch& planned = job.candidate->plan.launches[subject.launches.size()];
    subject.launches.push_back(
        {planned.kernel, launch.symbol, launch.grid, launch.block, launch.shared_bytes, planned.repeat});
  }
  TimerProfiler timer(device, replay.candidate());
  std::vector<Collected> collected;
  for (const std::string& name : job.profile.profilers) {
    const auto found = std::ranges::find(profilers_, name, &Profiler::name);
    if (name == timer.name() || found != profilers_.end()) {
      collected.push_back(collect_from(name == timer.name() ? timer : **found, subject));
    } else {
      collected.push_back({name, "kf reads this only for CUDA kernels"});
    }
  }
  if (job.profile.with_outside_profilers) {
    for (const auto& profiler : bench_.outside_profilers)
      collected.push_back(collect_from(*profiler, subject));
  }
  return collected;
}

}  // namespace kf
