#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <mutex>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "device/cuda/device.hpp"
#include "device/cuda/tensor_map.hpp"
#include "runtime/work.hpp"

namespace kf {
namespace {

/// What sharing a context with an application takes beyond a worker's calls.
struct HostDriver : cuda::Driver {
  KF_IMPORT(cuCtxGetCurrent);
  KF_IMPORT(cuCtxPushCurrent);
  KF_IMPORT(cuCtxPopCurrent);
  KF_IMPORT(cuCtxGetDevice);
  KF_IMPORT(cuStreamGetCtx);
  KF_IMPORT(cuStreamIsCapturing);
  KF_IMPORT(cuStreamWaitEvent);
  KF_IMPORT(cuEventRecordWithFlags);
  KF_IMPORT(cuThreadExchangeStreamCaptureMode);
  KF_IMPORT(cuMemsetD16Async);
  KF_IMPORT(cuMemsetD32Async);
  KF_IMPORT(cuLaunchKernel);
  KF_IMPORT(cuTensorMapReplaceAddress);
};

/// Makes a context current, and leaves the thread as it found it.
class InContext {
 public:
  InContext(const HostDriver& driver, CUcontext context) : driver_(driver) {
    CUcontext current = nullptr;
    driver.cuCtxGetCurrent(&current);
    if (current == context) return;
    driver.check(driver.cuCtxPushCurrent(context), "enter the kernel's context");
    is_pushed_ = true;
  }
  ~InContext() {
    CUcontext popped = nullptr;
    if (is_pushed_) driver_.cuCtxPopCurrent(&popped);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  const HostDriver& driver_;
  bool is_pushed_ = false;
};

/// Without this, a call that allocates would invalidate a graph that any thread is capturing.
class BesideCapture {
 public:
  explicit BesideCapture(const HostDriver& driver) : driver_(driver) {
    driver.cuThreadExchangeStreamCaptureMode(&mode_);
  }
  ~BesideCapture() { driver_.cuThreadExchangeStreamCaptureMode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

 private:
  const HostDriver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

CUdeviceptr device_address(const void* handle) {
  return std::bit_cast<CUdeviceptr>(handle);
}

/// The compilers' own tables and strings are variables too, but nothing writes them.
bool has_own_variables(const BuildOutput& build) {
  return std::ranges::any_of(build.globals, [](const std::string& name) {
    return !name.starts_with("kf_entry_") && !name.starts_with("$") && !name.starts_with("__") &&
           !mentions(name, "_INTERNAL_");
  });
}

class CudaHostModule final : public HostModule {
 public:
  CudaHostModule(const HostDriver& driver, CUcontext context, const DeviceInfo& info,
                 const BuildOutput& build)
      : driver_(driver), context_(context), info_(info), has_variables_(has_own_variables(build)) {
    const InContext inside(driver, context);
    const BesideCapture relaxed(driver);
    CUmodule module = nullptr;
    driver.check(driver.cuModuleLoadData(&module, build.binary.c_str()), "load the binary");
    module_.reset(module);
    CUevent event = nullptr;
    driver.check(driver.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "create an event");
    last_use_.reset(event);
  }

  ~CudaHostModule() override {
    // The host may have ended the context already, and the module with it.
    CUcontext popped = nullptr;
    if (driver_.cuCtxPushCurrent(context_) != CUDA_SUCCESS) {
      std::ignore = last_use_.release();
      std::ignore = module_.release();
      return;
    }
    const BesideCapture relaxed(driver_);
    last_use_.reset();
    module_.reset();
    driver_.cuCtxPopCurrent(&popped);
  }

  void* function(const std::string& symbol, bool has_dynamic_shared, bool has_clusters) override {
    const InContext inside(driver_, context_);
    const BesideCapture relaxed(driver_);
    CUfunction found = nullptr;
    driver_.check(driver_.cuModuleGetFunction(&found, module_.get(), symbol.c_str()),
                  "find the kernel " + symbol);
    int static_bytes = 0;
    driver_.check(driver_.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found),
                  "load the kernel " + symbol);
    if (has_dynamic_shared) {
      driver_.check(driver_.cuFuncSetAttribute(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                               static_cast<int>(info_.max_shared_bytes - static_bytes)),
                    "allow all of the shared memory");
    }
    if (has_clusters)
      driver_.cuFuncSetAttribute(found, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return found;
  }

  Symbol constant(const std::string& symbol) override {
    const InContext inside(driver_, context_);
    const BesideCapture relaxed(driver_);
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    driver_.check(driver_.cuModuleGetGlobal(&address, &bytes, module_.get(), symbol.c_str()),
                  "find the __constant__ symbol " + symbol);
    return {std::bit_cast<void*>(address), bytes};
  }

  std::string blank_tensor_map(const TensorMapLayout& layout) override {
    const InContext inside(driver_, context_);
    try {
      return cuda::encode_tensor_map(driver_, verified_alignment, layout);
    } catch (const DeviceError&) {
      return {};
    }
  }

  int occupancy(void* function, std::int64_t threads, std::int64_t shared_bytes) const override {
    const InContext inside(driver_, context_);
    int blocks = 0;
    driver_.check(driver_.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                      &blocks, static_cast<CUfunction>(function), static_cast<int>(threads), shared_bytes),
                  "compute the occupancy");
    return std::clamp(blocks, 1, 32);
  }

  void enqueue(Work& work, void* stream) const override {
    const InContext inside(driver_, context_);
    for (std::size_t index = 0; index < work.buffers.size(); ++index) {
      if (work.kernel.recipe.buffers[index].argument) continue;
      work.buffers[index].handle =
          static_cast<std::byte*>(work.call.scratch) + work.buffers[index].scratch_offset;
    }
    for (const Work::TensorMap& map : work.tensor_maps) {
      if (map.encoded != nullptr) encode(work, map);
    }
    if (has_variables_ || !work.constants.empty()) {
      enqueue_in_turn(work, static_cast<CUstream>(stream));
    } else {
      enqueue_steps(work, static_cast<CUstream>(stream));
    }
  }

 private:
  void encode(const Work& work, const Work::TensorMap& map) const {
    const std::size_t buffer = map.recipe->buffer;
    auto* encoded = static_cast<CUtensorMap*>(map.encoded);
    void* address = work.buffers[buffer].handle;
    const CUresult result =
        map.is_blank ? driver_.cuTensorMapReplaceAddress(encoded, address)
                     : cuda::encode_tensor_map(driver_, *encoded, device_address(address),
                                               traits(work.kernel.recipe.buffers[buffer].type).bytes,
                                               map.dims, map.strides, map.box, map.swizzle_bytes);
    if (result == CUDA_SUCCESS) return;
    driver_.check(result,
                  fmt::format("encode the tensor map {}, whose buffer and strides must lie on 16-byte "
                              "boundaries",
                              map.recipe->name));
  }

  /// A module has one copy of each variable and constant, so its calls take turns, on the device.
  void enqueue_in_turn(Work& work, CUstream stream) const {
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    driver_.check(driver_.cuStreamIsCapturing(stream, &capture), "use the stream");
    const bool is_captured = capture != CU_STREAM_CAPTURE_STATUS_NONE;
    const std::scoped_lock lock(turn_);
    driver_.check(
        driver_.cuStreamWaitEvent(stream, last_use_.get(), is_captured ? CU_EVENT_WAIT_EXTERNAL : 0),
        "queue behind the kernel's last call");
    for (std::size_t index = 0; index < work.constants.size(); ++index) set_constant(work, index, stream);
    enqueue_steps(work, stream);
    driver_.check(
        driver_.cuEventRecordWithFlags(last_use_.get(), stream, is_captured ? CU_EVENT_RECORD_EXTERNAL : 0),
        "mark the end of the call");
  }

  /// A fill takes a number by value. A copy from the host could wait, and a graph would keep its address.
  void set_constant(const Work& work, std::size_t index, CUstream stream) const {
    const Recipe::Constant& wanted = work.kernel.recipe.constants[index];
    const bool is_buffer = wanted.source.kind == Recipe::Field::Kind::buffer;
    const std::size_t bytes =
        is_buffer ? work.buffers[wanted.source.index].bytes : traits(wanted.source.type).bytes;
    const Symbol& symbol = work.kernel.constants[index];
    if (bytes > symbol.bytes)
      fail_input("the symbol {} holds {} bytes, but its argument has {}", wanted.symbol, symbol.bytes, bytes);
    const CUdeviceptr target = device_address(symbol.address);
    const std::uint64_t bits = work.constants[index];
    const auto check = [&](CUresult result) { driver_.check(result, "fill a __constant__ symbol"); };
    if (is_buffer) {
      const CUdeviceptr source = device_address(work.buffers[wanted.source.index].handle);
      if (bytes > 0) check(driver_.cuMemcpyDtoDAsync(target, source, bytes, stream));
    } else if (bytes == 1) {
      check(driver_.cuMemsetD8Async(target, bits, 1, stream));
    } else if (bytes == 2) {
      check(driver_.cuMemsetD16Async(target, bits, 1, stream));
    } else {
      for (std::size_t at = 0; at < bytes; at += 4)
        check(driver_.cuMemsetD32Async(target + at, bits >> (8 * at), 1, stream));
    }
  }

  void enqueue_steps(const Work& work, CUstream stream) const {
    for (const std::size_t index : work.kernel.recipe.zeroed) {
      const Work::Buffer& buffer = work.buffers[index];
      if (buffer.bytes == 0) continue;
      driver_.check(driver_.cuMemsetD8Async(device_address(buffer.handle), 0, buffer.bytes, stream),
                    "clear a buffer");
    }
    for (const Work::Launch& each : work.launches) {
      work.bind(each);
      for (std::int64_t repetition = 0; repetition < each.repeat; ++repetition) {
        // The first launch follows the host's work, which it must await in the ordinary way.
        launch(each, each.recipe->overlap && &each != work.launches.data(), stream);
        work.swap_buffers(each);
      }
    }
  }

  void launch(const Work::Launch& launch, bool overlaps, CUstream stream) const {
    const auto extent = [](std::int64_t value) { return static_cast<unsigned>(value); };
    std::array<CUlaunchAttribute, 3> attributes;
    unsigned count = 0;
    const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
      return (attributes[count++] = {.id = id}).value;
    };
    if (launch.cluster != Dim3{1, 1, 1}) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {
          extent(launch.cluster[0]), extent(launch.cluster[1]), extent(launch.cluster[2])};
    }
    if (launch.recipe->cooperative) add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
    if (overlaps)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).programmaticStreamSerializationAllowed = 1;
    const CUlaunchConfig config{extent(launch.grid[0]),      extent(launch.grid[1]),
                                extent(launch.grid[2]),      extent(launch.block[0]),
                                extent(launch.block[1]),     extent(launch.block[2]),
                                extent(launch.shared_bytes), stream,
                                attributes.data(),           count};
    auto* function = static_cast<CUfunction>(launch.function);
    const CUresult result =
        count > 0 ? driver_.cuLaunchKernelEx(&config, function, launch.parameters.data(), nullptr)
                  : driver_.cuLaunchKernel(function, config.gridDimX, config.gridDimY, config.gridDimZ,
                                           config.blockDimX, config.blockDimY, config.blockDimZ,
                                           config.sharedMemBytes, stream, launch.parameters.data(), nullptr);
    if (result == CUDA_SUCCESS) return;
    driver_.check(result, fmt::format("launch {} with grid({}) block({}) shared({})", launch.recipe->kernel,
                                      fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "),
                                      launch.shared_bytes));
  }

  const HostDriver& driver_;
  CUcontext context_;
  const DeviceInfo& info_;
  bool has_variables_;
  cuda::Owned<CUmodule> module_{nullptr, driver_.cuModuleUnload};
  cuda::Owned<CUevent> last_use_{nullptr, driver_.cuEventDestroy};
  mutable std::mutex turn_;
};

class CudaHost final : public HostDevice {
 public:
  ~CudaHost() override {
    if (retained_) driver_.cuDevicePrimaryCtxRelease(*retained_);
  }

  bool adopt(void* stream) {
    context_ = context_of(stream);
    if (context_ == nullptr) return false;
    const InContext inside(driver_, context_);
    CUdevice device = 0;
    driver_.check(driver_.cuCtxGetDevice(&device), "find the context's device");
    for (int ordinal = 0;; ++ordinal) {
      CUdevice each = 0;
      driver_.check(driver_.cuDeviceGet(&each, ordinal), "find the context's device");
      if (each != device) continue;
      info_ = cuda::describe_device(driver_, ordinal);
      return true;
    }
  }

  void retain(const std::string& uuid) {
    int ordinal = 0;
    while ((info_ = cuda::describe_device(driver_, ordinal)).uuid != uuid) ++ordinal;
    CUdevice device = 0;
    driver_.cuDeviceGet(&device, ordinal);
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&context_, device), "open the device's primary context");
    retained_ = device;
  }

  const DeviceInfo& info() const override { return info_; }
  bool owns(void* stream) const override {
    CUcontext context = context_of(stream);
    return context == nullptr || context == context_;
  }
  Location locate(void* buffer) const override { return {.start = device_address(buffer)}; }
  std::unique_ptr<HostModule> load(const BuildOutput& build) override {
    return std::make_unique<CudaHostModule>(driver_, context_, info_, build);
  }

 private:
  /// The default streams belong to whichever context is current.
  CUcontext context_of(void* handle) const {
    auto* stream = static_cast<CUstream>(handle);
    CUcontext context = nullptr;
    const bool is_default = stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    driver_.check(is_default ? driver_.cuCtxGetCurrent(&context) : driver_.cuStreamGetCtx(stream, &context),
                  "find the stream's context");
    return context;
  }

  HostDriver driver_;
  CUcontext context_ = nullptr;
  std::optional<CUdevice> retained_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<HostDevice> find_cuda_context(void* stream) {
  auto host = std::make_unique<CudaHost>();
  if (!host->adopt(stream)) return nullptr;
  return host;
}

std::unique_ptr<HostDevice> retain_cuda_context(const std::string& uuid) {
  auto host = std::make_unique<CudaHost>();
  host->retain(uuid);
  return host;
}

}  // namespace kf
