#include <cupti.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "device/cuda/timer.hpp"
#include "device/cuda/toolkit.hpp"

namespace kf::cuda {
namespace {

/// CUPTI's callbacks take no user data, so its records have one home in the process.
class Activity {
 public:
  static Activity& instance() {
    static auto* const activity = new Activity;  // Never destroyed: CUPTI calls back during exit.
    return *activity;
  }

  void check(CUptiResult result) const {
    if (result == CUPTI_SUCCESS) return;
    const char* text = "unknown error";
    cuptiGetResultString(result, &text);
    fail_missing("CUPTI failed: {}", text);
  }

  void trace(bool is_wanted) {
    if (is_wanted == is_tracing_) return;
    // External correlation records are written only for traced driver calls.
    for (const auto kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMSET,
                            CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION}) {
      check(is_wanted ? cuptiActivityEnable(kind) : cuptiActivityDisable(kind));
    }
    is_tracing_ = is_wanted;
  }

  /// The device work that each interval's calls queued.
  std::map<std::uint64_t, std::vector<DeviceSpan>> take_intervals() {
    check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
    const std::scoped_lock lock(mutex_);
    std::map<std::uint64_t, std::vector<DeviceSpan>> intervals;
    for (const auto& [call, work] : work_) {
      const auto owner = interval_of_call_.find(call);
      if (owner != interval_of_call_.end()) intervals[owner->second].push_back(work);
    }
    work_.clear();
    interval_of_call_.clear();
    return intervals;
  }

  SharedLibrary library{fmt::format("libcupti.so.{}", CUDA_VERSION / 1000), Toolkit::find().library_folders(),
                        toolkit_remedy};
  KF_IMPORT(cuptiGetResultString);
  KF_IMPORT(cuptiActivityRegisterCallbacks);
  KF_IMPORT(cuptiActivityEnable);
  KF_IMPORT(cuptiActivityDisable);
  KF_IMPORT(cuptiActivityFlushAll);
  KF_IMPORT(cuptiActivityGetNextRecord);
  KF_IMPORT(cuptiActivityPushExternalCorrelationId);
  KF_IMPORT(cuptiActivityPopExternalCorrelationId);

 private:
  Activity() {
    check(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
    trace(true);
  }

  static void CUPTIAPI lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
    *size = std::size_t{256} << 10;
    *buffer = static_cast<std::uint8_t*>(std::calloc(*size, 1));
    *max_records = 0;
  }

  static void CUPTIAPI read_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                   std::size_t /*size*/, std::size_t valid_bytes) {
    Activity& self = instance();
    const std::scoped_lock lock(self.mutex_);
    CUpti_Activity* record = nullptr;
    while (self.cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == CUPTI_SUCCESS) self.note(record);
    std::free(buffer);
  }

  void note(const CUpti_Activity* record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      work_.emplace(kernel->correlationId, DeviceSpan{kernel->start, kernel->end});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto* fill = reinterpret_cast<const CUpti_ActivityMemset4*>(record);
      work_.emplace(fill->correlationId, DeviceSpan{fill->start, fill->end, false});
    } else if (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION) {
      const auto* link = reinterpret_cast<const CUpti_ActivityExternalCorrelation*>(record);
      interval_of_call_[link->correlationId] = link->externalId;
    }
  }

  std::mutex mutex_;
  bool is_tracing_ = false;
  std::multimap<std::uint32_t, DeviceSpan> work_;
  std::map<std::uint32_t, std::uint64_t> interval_of_call_;
};

class CuptiTimer final : public Timer {
 public:
  std::string name() const override { return "CUPTI"; }

  void wake() override { activity_.trace(true); }
  void rest() override { activity_.trace(false); }

  void begin() override {
    activity_.check(activity_.cuptiActivityPushExternalCorrelationId(id_kind, next_interval_++));
  }

  void end() override {
    std::uint64_t ignored = 0;
    activity_.check(activity_.cuptiActivityPopExternalCorrelationId(id_kind, &ignored));
  }

  std::vector<double> take() override {
    auto spans = activity_.take_intervals();
    std::vector<double> intervals_us;
    for (; first_unread_ < next_interval_; ++first_unread_) {
      last_ = std::move(spans[first_unread_]);
      std::ranges::sort(last_, {}, &DeviceSpan::start_ns);
      const std::uint64_t start_ns = last_.empty() ? 0 : last_.front().start_ns;
      const std::uint64_t end_ns =
          last_.empty() ? 0 : std::ranges::max(last_, {}, &DeviceSpan::end_ns).end_ns;
      // A lost record gives 0, which the caller refuses as implausible.
      const bool is_whole = start_ns != 0 && end_ns > start_ns;
      intervals_us.push_back(is_whole ? static_cast<double>(end_ns - start_ns) / 1000 : 0);
    }
    return intervals_us;
  }

  std::vector<DeviceSpan> last_timeline() const override { return last_; }

 private:
  static constexpr auto id_kind = CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0;

  Activity& activity_ = Activity::instance();
  std::vector<DeviceSpan> last_;
  std::uint64_t first_unread_ = 1;
  std::uint64_t next_interval_ = 1;
};

}  // namespace

std::unique_ptr<Timer> make_cupti_timer() {
  return std::make_unique<CuptiTimer>();
}

}  // namespace kf::cuda
