#include "device/cuda/device.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cstring>
#include <fstream>

#include "base/error.hpp"
#include "device/arguments.hpp"
#include "device/cuda/buffer.hpp"
#include "device/cuda/module.hpp"
#include "device/cuda/profilers.hpp"
#include "device/cuda/tensor_map.hpp"
#include "device/cuda/timer.hpp"

namespace kf::cuda {
namespace {

std::string driver_version(const Driver& driver) {
  int version = 0;
  driver.cuDriverGetVersion(&version);
  std::ifstream words("/proc/driver/nvidia/version");
  std::string release;
  while (words >> release && (std::isdigit(release[0]) == 0 || release.find('.') == std::string::npos))
    release.clear();
  return fmt::format("NVIDIA {} (CUDA {}.{})", release.empty() ? "driver" : release, version / 1000,
                     version % 1000 / 10);
}

class PrimaryContext {
 public:
  PrimaryContext(const Driver& driver, int ordinal) : driver_(driver) {
    driver.check(driver.cuDeviceGet(&device_, ordinal), "find the device");
    driver.check(driver.cuDevicePrimaryCtxRetain(&context_, device_), "create a context");
    driver.cuCtxSetCurrent(context_);
  }
  ~PrimaryContext() { driver_.cuDevicePrimaryCtxRelease(device_); }
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;

  CUdevice device() const { return device_; }
  CUcontext handle() const { return context_; }

 private:
  const Driver& driver_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(const Driver& driver, int ordinal, std::string_view support_cubin)
      : info_(describe_device(driver, ordinal)),
        context_(driver, ordinal),
        queue_(driver),
        side_queue_(driver),
        support_(load_module(queue_, support_cubin)),
        side_support_(load_module(side_queue_, support_cubin)) {}

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes, Placement placement) override {
    return allocate_buffer(queue_, context_.device(), bytes, placement);
  }

  std::unique_ptr<Module> load(std::string_view binary) override { return load_module(queue_, binary); }

  std::string encode_tensor_map(const Buffer& buffer, const TensorMapLayout& layout) override {
    return cuda::encode_tensor_map(queue_.driver(), address_of(buffer), layout);
  }

  void synchronize() override {
    queue_.synchronize();
    side_queue_.synchronize();
  }

  void begin_interval() override {
    Timer& clock = timer();
    clock.wake();
    queue_.hold();
    clock.begin();
  }

  void end_interval() override {
    timer().end();
    queue_.release();
  }

  std::vector<double> take_intervals() override {
    synchronize();
    queue_.driver().cuCtxResetPersistingL2Cache();
    return timer().take();
  }

  std::string timer_name() override { return timer().name(); }

  void rest_timer() override {
    if (timer_) timer_->rest();
  }

  std::vector<std::unique_ptr<Profiler>> make_profilers() override {
    std::vector<std::unique_ptr<Profiler>> profilers;
    profilers.push_back(make_timeline_profiler([this]() -> Timer& { return timer(); }));
    profilers.push_back(make_counter_profiler(*this, context_.handle(), context_.device()));
    return profilers;
  }

  void flush_cache() override {
    support_->launch({"kf_flush",
                      {buffer_argument(&zeros()), value_argument<std::int64_t>(zeros().size() / 16)},
                      {8 * info_.sm_count, 1, 1},
                      {512, 1, 1}});
  }

  void poison_shared(std::uint8_t byte) override {
    support_->launch({.symbol = "kf_poison_shared",
                      .arguments = {value_argument(static_cast<int>(info_.max_shared_bytes / 4)),
                                    value_argument(byte * 0x01010101U)},
                      .grid = {2 * info_.sm_count, 1, 1},
                      .block = {256, 1, 1},
                      .shared_bytes = info_.max_shared_bytes});
  }

  void disturb(std::uint64_t seed) override {
    const Buffer& memory = zeros();
    queue_.synchronize();
    side_support_->launch(
        {"kf_disturb",
         {buffer_argument(&memory), value_argument<std::int64_t>(memory.size() / 4), value_argument(seed)},
         {info_.sm_count, 1, 1},
         {512, 1, 1}});
  }

  std::optional<Conditions> observe() override {
    // The driver's time slice is about 2 ms, and a switch of context takes well over 50 µs.
    constexpr std::uint64_t duration_ns = 3'000'000;
    constexpr std::uint64_t switch_ns = 50'000;
    struct {
      std::uint64_t cycles, elapsed_ns, longest_gap_ns;
    } seen{};
    if (!report_) report_ = allocate(sizeof seen, Placement::plain);
    support_->launch({"kf_observe", {buffer_argument(report_.get()), value_argument(duration_ns)}});
    std::memcpy(&seen, report_->read(0, sizeof seen).data(), sizeof seen);
    return Conditions{1000.0 * static_cast<double>(seen.cycles) / static_cast<double>(seen.elapsed_ns),
                      seen.longest_gap_ns > switch_ns};
  }

 private:
  /// Made on first use: CUPTI cannot share a process with a sanitizer, whose jobs are never timed.
  Timer& timer() {
    if (timer_) return *timer_;
    try {
      timer_ = make_cupti_timer();
    } catch (const Error&) {
      timer_ = make_event_timer(queue_);
    }
    return *timer_;
  }

  Buffer& zeros() {
    if (!zeros_) {
      zeros_ = allocate(2 * info_.cache_bytes, Placement::guard_end);
      zeros_->fill(0, zeros_->size(), 0);
    }
    return *zeros_;
  }

  DeviceInfo info_;
  PrimaryContext context_;
  Queue queue_;
  Queue side_queue_;
  std::unique_ptr<Module> support_;
  std::unique_ptr<Module> side_support_;
  std::unique_ptr<Timer> timer_;
  std::unique_ptr<Buffer> zeros_;
  std::unique_ptr<Buffer> report_;
};

}  // namespace

DeviceInfo describe_device(const Driver& driver, int ordinal) {
  CUdevice device = 0;
  driver.check(driver.cuDeviceGet(&device, ordinal), "find the device");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, which, device);
    return value;
  };
  std::array<char, 256> name{};
  CUuuid uuid{};
  std::size_t memory_bytes = 0;
  driver.check(driver.cuDeviceGetName(name.data(), name.size() - 1, device), "read the device's name");
  driver.cuDeviceGetUuid(&uuid, device);
  driver.cuDeviceTotalMem(&memory_bytes, device);

  DeviceInfo info;
  info.id = fmt::format("cuda:{}", ordinal);
  info.name = name.data();
  info.uuid = fmt::format("{:02x}", fmt::join(std::bit_cast<std::array<unsigned char, 16>>(uuid), ""));
  info.driver = driver_version(driver);
  info.arch = (10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
              attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  info.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info.max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  info.max_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  info.max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  info.max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  info.memory_bytes = static_cast<std::int64_t>(memory_bytes);
  info.cache_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  // The clock is in kHz, the bus in bits, and memory transfers twice a cycle.
  info.peak_bytes_per_us = 2e-3 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                           attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  return info;
}

std::unique_ptr<Device> open_device(const Driver& driver, int ordinal, std::string_view support_cubin) {
  return std::make_unique<CudaDevice>(driver, ordinal, support_cubin);
}

}  // namespace kf::cuda
