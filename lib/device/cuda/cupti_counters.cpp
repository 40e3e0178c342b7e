#include <optional>

#include "base/error.hpp"
#include "device/cuda/profilers.hpp"

#if __has_include(<cupti_range_profiler.h>)
#include "device/cuda/cupti_profiling_api.hpp"

namespace kf::cuda {
namespace {

using Image = std::vector<std::uint8_t>;

/// Which of the wanted counters this chip has, and how to spread them over passes.
class CounterSchedule {
 public:
  CounterSchedule(const ProfilingApi& api, CUcontext context, CUdevice ordinal,
                  std::vector<std::string> counters)
      : wanted(std::move(counters)), api_(api) {
    identify_chip(context, ordinal);
    for (const std::string& name : wanted) offered.push_back(name.c_str());
    if (!add_to_new_host(offered)) {
      std::erase_if(offered, [&](const char* name) {
        const bool is_absent = !add_to_new_host({name});
        if (is_absent) absent[name] = fmt::format("the {} chip has no counter {}", chip_, name);
        return is_absent;
      });
      if (offered.empty() || !add_to_new_host(offered)) fail_missing("CUPTI offers no counters on {}", chip_);
    }
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
    size.pHostObject = host_.get();
    api_.check(api_.cuptiProfilerHostGetConfigImageSize(&size), "schedule the counters");
    config.resize(size.configImageSize);
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, image);
    image.pHostObject = host_.get();
    image.configImageSize = config.size();
    image.pConfigImage = config.data();
    api_.check(api_.cuptiProfilerHostGetConfigImage(&image), "schedule the counters");
  }

  Readings evaluate(const Image& data, std::size_t range) {
    std::vector<double> values(offered.size());
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, request);
    request.pHostObject = host_.get();
    request.pCounterDataImage = data.data();
    request.counterDataImageSize = data.size();
    request.rangeIndex = range;
    request.ppMetricNames = offered.data();
    request.numMetrics = offered.size();
    request.pMetricValues = values.data();
    api_.check(api_.cuptiProfilerHostEvaluateToGpuValues(&request), "evaluate the counters");
    Readings readings{.unknown = absent};
    for (std::size_t index = 0; index < values.size(); ++index)
      readings.metrics[offered[index]] = values[index];
    return readings;
  }

  const std::vector<std::string> wanted;
  std::vector<const char*> offered;  ///< Into `wanted`.
  std::map<std::string, std::string> absent;
  Image config;

 private:
  void identify_chip(CUcontext context, CUdevice ordinal) {
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Initialize_Params, start);
    api_.check(api_.cuptiProfilerInitialize(&start), "start its profiler");
    KF_CUPTI_PARAMETERS(CUpti_Device_GetChipName_Params, chip);
    chip.deviceIndex = ordinal;
    api_.check(api_.cuptiDeviceGetChipName(&chip), "name the chip");
    chip_ = chip.pChipName;
    KF_CUPTI_PARAMETERS(CUpti_Profiler_GetCounterAvailability_Params, free);
    free.ctx = context;
    api_.check(api_.cuptiProfilerGetCounterAvailability(&free), "list the free counters");
    availability_.resize(free.counterAvailabilityImageSize);
    free.pCounterAvailabilityImage = availability_.data();
    api_.check(api_.cuptiProfilerGetCounterAvailability(&free), "list the free counters");
  }

  /// A host object schedules each call's counters in passes of their own, so all must come in one call.
  bool add_to_new_host(std::vector<const char*> names) {
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, made);
    made.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    made.pChipName = chip_.c_str();
    made.pCounterAvailabilityImage = availability_.data();
    api_.check(api_.cuptiProfilerHostInitialize(&made), "profile the chip " + chip_);
    host_.reset(made.pHostObject, [&api = api_](CUpti_Profiler_Host_Object* host) {
      KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, ended);
      ended.pHostObject = host;
      api.cuptiProfilerHostDeinitialize(&ended);
    });
    KF_CUPTI_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, added);
    added.pHostObject = host_.get();
    added.ppMetricNames = names.data();
    added.numMetrics = names.size();
    return api_.cuptiProfilerHostConfigAddMetrics(&added) == CUPTI_SUCCESS;
  }

  const ProfilingApi& api_;
  std::string chip_;
  Image availability_;
  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
};

/// Holds the counters for a number of consecutive launches. kf replays the passes itself: CUPTI's own replay
/// would save and restore all of the worker's memory, and leave the cache warm.
class CounterSession {
 public:
  CounterSession(const ProfilingApi& api, CUcontext context, CounterSchedule& schedule, std::size_t launches)
      : api_(api), schedule_(schedule), launches_(launches) {
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_Enable_Params, enable);
    enable.ctx = context;
    api_.check(api_.cuptiRangeProfilerEnable(&enable), "take the counters");
    profiler_.reset(enable.pRangeProfilerObject, [&api](CUpti_RangeProfiler_Object* profiler) {
      KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_Disable_Params, disable);
      disable.pRangeProfilerObject = profiler;
      api.cuptiRangeProfilerDisable(&disable);
    });
    prepare_data();
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, setup);
    setup.pRangeProfilerObject = profiler_.get();
    setup.configSize = schedule.config.size();
    setup.pConfig = schedule.config.data();
    setup.counterDataImageSize = data_.size();
    setup.pCounterDataImage = data_.data();
    setup.range = CUPTI_AutoRange;
    setup.replayMode = CUPTI_UserReplay;
    setup.maxRangesPerPass = launches;
    setup.numNestingLevels = setup.minNestingLevel = setup.targetNestingLevel = 1;
    api_.check(api_.cuptiRangeProfilerSetConfig(&setup), "set up the counters");
  }

  void begin_pass() {
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_Start_Params, start);
    start.pRangeProfilerObject = profiler_.get();
    api_.check(api_.cuptiRangeProfilerStart(&start), "start a pass");
  }

  /// Whether it was the last.
  bool end_pass() {
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_Stop_Params, stop);
    stop.pRangeProfilerObject = profiler_.get();
    api_.check(api_.cuptiRangeProfilerStop(&stop), "end a pass");
    return stop.isAllPassSubmitted != 0;
  }

  std::vector<Readings> read() {
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decode);
    decode.pRangeProfilerObject = profiler_.get();
    api_.check(api_.cuptiRangeProfilerDecodeData(&decode), "decode the counters");
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info);
    info.pCounterDataImage = data_.data();
    info.counterDataImageSize = data_.size();
    api_.check(api_.cuptiRangeProfilerGetCounterDataInfo(&info), "decode the counters");
    if (info.numTotalRanges != launches_)
      fail_missing("CUPTI gave counters for {} of {} launches", info.numTotalRanges, launches_);
    std::vector<Readings> readings;
    readings.reserve(launches_);
    for (std::size_t range = 0; range < launches_; ++range)
      readings.push_back(schedule_.evaluate(data_, range));
    return readings;
  }

 private:
  void prepare_data() {
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
    size.pRangeProfilerObject = profiler_.get();
    size.pMetricNames = schedule_.offered.data();
    size.numMetrics = schedule_.offered.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = launches_;
    api_.check(api_.cuptiRangeProfilerGetCounterDataSize(&size), "size the counters' buffer");
    data_.resize(size.counterDataSize);
    KF_CUPTI_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, image);
    image.pRangeProfilerObject = profiler_.get();
    image.counterDataSize = data_.size();
    image.pCounterData = data_.data();
    api_.check(api_.cuptiRangeProfilerCounterDataImageInitialize(&image), "prepare the counters' buffer");
  }

  const ProfilingApi& api_;
  CounterSchedule& schedule_;
  std::size_t launches_;
  Image data_;
  std::shared_ptr<CUpti_RangeProfiler_Object> profiler_;
};

class CounterProfiler final : public Profiler {
 public:
  CounterProfiler(Device& device, CUcontext context, CUdevice ordinal)
      : device_(device), context_(context), ordinal_(ordinal) {}

  std::string_view name() const override { return "counters"; }

  ProfilerReport collect(const ProfileSubject& subject) override {
    if (!api_) api_.emplace();
    // Tracing and counting instrument the same launches.
    device_.rest_timer();
    if (!schedule_ || schedule_->wanted != subject.counters)
      schedule_.emplace(*api_, context_, ordinal_, subject.counters);
    ProfilerReport report;
    const std::vector<ProfiledLaunch>& launches = subject.launches;
    for (std::size_t first = 0; first < launches.size(); first = report.launches.size()) {
      // A pass counts every launch between its ends, so one that repeats needs passes of its own.
      std::size_t last = first;
      while (launches[first].repeat == 1 && last + 1 < launches.size() && launches[last + 1].repeat == 1)
        ++last;
      for (Readings& readings : count(*subject.replay, first, last))
        report.launches.push_back(std::move(readings));
    }
    return report;
  }

 private:
  std::vector<Readings> count(Replay& replay, std::size_t first, std::size_t last) {
    constexpr int most_passes = 256;
    CounterSession session(*api_, context_, *schedule_, last - first + 1);
    bool is_done = false;
    const auto before = [&](std::size_t launch) {
      if (launch != first) return;
      device_.synchronize();
      session.begin_pass();
    };
    const auto after = [&](std::size_t launch) {
      if (launch != last) return;
      device_.synchronize();
      is_done = session.end_pass();
    };
    for (int pass = 0; pass < most_passes; ++pass) {
      replay.run_once(before, after);
      if (is_done) return session.read();
    }
    fail_missing("the counters need more than {} passes", most_passes);
  }

  Device& device_;
  CUcontext context_;
  CUdevice ordinal_;
  std::optional<ProfilingApi> api_;
  std::optional<CounterSchedule> schedule_;
};

}  // namespace
}  // namespace kf::cuda

#else

namespace kf::cuda {
namespace {

struct CounterProfiler final : Profiler {
  CounterProfiler(Device& /*device*/, CUcontext /*context*/, CUdevice /*ordinal*/) {}
  std::string_view name() const override { return "counters"; }
  ProfilerReport collect(const ProfileSubject& /*subject*/) override {
    fail_missing("kf was built with a CUDA Toolkit older than 12.6; rebuild it, or use --profiler ncu");
  }
};

}  // namespace
}  // namespace kf::cuda

#endif

std::unique_ptr<kf::Profiler> kf::cuda::make_counter_profiler(Device& device, CUcontext context,
                                                              CUdevice ordinal) {
  return std::make_unique<CounterProfiler>(device, context, ordinal);
}
