#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "device/opencl/platforms.hpp"
#include "runtime/work.hpp"

namespace kf {
namespace {

using opencl::check;

/// What sharing a context with an application takes beyond a worker's calls.
struct HostApi : opencl::Api {
  KF_IMPORT(clRetainContext);
  KF_IMPORT(clGetCommandQueueInfo);
  KF_IMPORT(clGetMemObjectInfo);
  KF_IMPORT(clEnqueueBarrierWithWaitList);

  template <typename T>
  T of_queue(void* queue, cl_command_queue_info what) const {
    return opencl::query<T>(clGetCommandQueueInfo, static_cast<cl_command_queue>(queue), what);
  }
  template <typename T>
  T of_buffer(void* buffer, cl_mem_info what) const {
    return opencl::query<T>(clGetMemObjectInfo, static_cast<cl_mem>(buffer), what);
  }
};

struct OpenClSite {
  HostApi api;
  cl_device_id device = nullptr;
  DeviceInfo info;
  opencl::Owned<cl_context> context{nullptr, api.clReleaseContext};
  opencl::Owned<cl_command_queue> own_queue{nullptr, api.clReleaseCommandQueue};  ///< For host memory.
};

/// Buffer objects made for one call. The driver keeps each until the commands that use it have finished.
class CallBuffers {
 public:
  CallBuffers(const HostApi& api, Work& work) : api_(api), made_(work.take<cl_mem>(work.buffers.size())) {}
  ~CallBuffers() {
    for (cl_mem buffer : made_.first(count_)) api_.clReleaseMemObject(buffer);
  }
  CallBuffers(const CallBuffers&) = delete;
  CallBuffers& operator=(const CallBuffers&) = delete;

  template <typename Create, typename... Args>
  cl_mem add(Create function, Args... args) {
    cl_mem buffer =
        opencl::create("make a buffer object", api_.clReleaseMemObject, function, args...).release();
    return made_[count_++] = buffer;
  }

 private:
  const HostApi& api_;
  std::span<cl_mem> made_;
  std::size_t count_ = 0;
};

class OpenClHostModule final : public HostModule {
 public:
  OpenClHostModule(const OpenClSite& site, const std::string& binary)
      : site_(site), api_(site.api), program_(nullptr, api_.clReleaseProgram) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    program_ = opencl::create("load the binary", api_.clReleaseProgram, api_.clCreateProgramWithBinary,
                              site.context.get(), 1, &site.device, &size, &bytes, nullptr);
    check(api_.clBuildProgram(program_.get(), 1, &site.device, "", nullptr, nullptr), "load the binary");
  }

  void* function(const std::string& symbol, bool /*has_dynamic_shared*/, bool /*has_clusters*/) override {
    if (!functions_.contains(symbol)) {
      auto kernel = opencl::create("find the kernel " + symbol, api_.clReleaseKernel, api_.clCreateKernel,
                                   program_.get(), symbol.c_str());
      const auto own_bytes = opencl::query<std::int64_t>(api_.clGetKernelWorkGroupInfo, kernel.get(),
                                                         site_.device, CL_KERNEL_LOCAL_MEM_SIZE);
      functions_.try_emplace(symbol, std::move(kernel), own_bytes);
    }
    return &functions_.at(symbol);
  }

  Symbol constant(const std::string& /*symbol*/) override { fail_input("OpenCL has no constant symbols"); }

  /// OpenCL does not tell, and one block for each compute unit always fits.
  int occupancy(void* /*function*/, std::int64_t /*threads*/, std::int64_t /*shared*/) const override {
    return 1;
  }

  void enqueue(Work& work, void* stream) const override {
    for (const Work::Launch& each : work.launches) check_local_memory(each);
    CallBuffers made(api_, work);
    if (site_.own_queue) {
      run_on_host_memory(work, made);
      return;
    }
    if (stream == nullptr) fail_input("call->stream is null; an OpenCL kernel needs a cl_command_queue");
    divide_scratch(work, made);
    enqueue_steps(work, static_cast<cl_command_queue>(stream));
  }

 private:
  struct Function {
    Function(opencl::Owned<cl_kernel> made, std::int64_t own_bytes)
        : kernel(std::move(made)), local_bytes(own_bytes) {}
    opencl::Owned<cl_kernel> kernel;
    std::int64_t local_bytes;
    std::mutex arguments;  ///< A kernel object holds its arguments from being set until it is queued.
  };

  /// Some drivers abort, or write outside their memory, instead of refusing.
  void check_local_memory(const Work::Launch& launch) const {
    std::int64_t bytes = static_cast<const Function*>(launch.function)->local_bytes;
    for (std::size_t index = 0; index < launch.parameters.size(); ++index) {
      if (launch.parameters[index] == nullptr)
        bytes += static_cast<std::int64_t>(launch.parameter_bytes[index]);
    }
    if (bytes > site_.info.max_shared_bytes) {
      fail_input("{}: the launch needs {} bytes of local memory, and the device has {}", launch.recipe->place,
                 bytes, site_.info.max_shared_bytes);
    }
  }

  /// OpenCL has no pointer arithmetic, so several scratch buffers are views of the caller's.
  void divide_scratch(Work& work, CallBuffers& made) const {
    for (std::size_t index = 0; index < work.buffers.size(); ++index) {
      Work::Buffer& buffer = work.buffers[index];
      if (work.kernel.recipe.buffers[index].argument || buffer.bytes == 0) continue;
      buffer.handle = work.call.scratch;
      if (buffer.bytes == work.scratch_bytes) continue;
      auto* const parent = api_.of_buffer<cl_mem>(buffer.handle, CL_MEM_ASSOCIATED_MEMOBJECT);
      const cl_buffer_region region{
          api_.of_buffer<std::size_t>(buffer.handle, CL_MEM_OFFSET) + buffer.scratch_offset,
          static_cast<std::size_t>(buffer.bytes)};
      buffer.handle =
          made.add(api_.clCreateSubBuffer, parent != nullptr ? parent : static_cast<cl_mem>(buffer.handle), 0,
                   CL_BUFFER_CREATE_TYPE_REGION, &region);
    }
  }

  void run_on_host_memory(Work& work, CallBuffers& made) const {
    const std::vector<Recipe::Buffer>& wanted = work.kernel.recipe.buffers;
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      Work::Buffer& buffer = work.buffers[index];
      // An output is copied in too, since the kernel may write only a part of it.
      const cl_mem_flags flags = CL_MEM_READ_WRITE | (wanted[index].argument ? CL_MEM_COPY_HOST_PTR : 0);
      buffer.handle = buffer.bytes == 0 ? nullptr
                                        : made.add(api_.clCreateBuffer, site_.context.get(), flags,
                                                   buffer.bytes, buffer.handle);
    }
    cl_command_queue queue = site_.own_queue.get();
    enqueue_steps(work, queue);
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      const Work::Buffer& buffer = work.buffers[index];
      if (!wanted[index].argument || !wanted[index].is_written || buffer.bytes == 0) continue;
      check(api_.clEnqueueReadBuffer(queue, static_cast<cl_mem>(buffer.handle), CL_TRUE, 0, buffer.bytes,
                                     work.call.arguments[*wanted[index].argument], 0, nullptr, nullptr),
            "read an output");
    }
  }

  void enqueue_steps(const Work& work, cl_command_queue queue) const {
    const bool is_unordered = (api_.of_queue<cl_command_queue_properties>(queue, CL_QUEUE_PROPERTIES) &
                               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
    const auto keep_order = [&] {
      if (is_unordered)
        check(api_.clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr), "order the queue");
    };
    keep_order();
    for (const std::size_t index : work.kernel.recipe.zeroed) {
      const Work::Buffer& buffer = work.buffers[index];
      const cl_uchar zero = 0;
      if (buffer.bytes == 0) continue;
      check(api_.clEnqueueFillBuffer(queue, static_cast<cl_mem>(buffer.handle), &zero, 1, 0, buffer.bytes, 0,
                                     nullptr, nullptr),
            "clear a buffer");
      keep_order();
    }
    for (const Work::Launch& each : work.launches) {
      work.bind(each);
      for (std::int64_t repetition = 0; repetition < each.repeat; ++repetition) {
        launch(each, queue);
        keep_order();
        work.swap_buffers(each);
      }
    }
  }

  void launch(const Work::Launch& launch, cl_command_queue queue) const {
    std::array<std::size_t, 3> global{};
    std::array<std::size_t, 3> local{};
    cl_uint rank = 1;
    for (cl_uint axis = 0; axis < 3; ++axis) {
      local[axis] = launch.block[axis];
      global[axis] = launch.block[axis] * launch.grid[axis];
      if (global[axis] > 1) rank = axis + 1;
    }
    Function& function = *static_cast<Function*>(launch.function);
    const std::scoped_lock lock(function.arguments);
    for (cl_uint index = 0; index < launch.parameters.size(); ++index) {
      const cl_int status = api_.clSetKernelArg(function.kernel.get(), index, launch.parameter_bytes[index],
                                                launch.parameters[index]);
      if (status != CL_SUCCESS)
        check(status, fmt::format("pass argument {} of {}", index + 1, launch.recipe->kernel));
    }
    const cl_int status = api_.clEnqueueNDRangeKernel(queue, function.kernel.get(), rank, nullptr,
                                                      global.data(), local.data(), 0, nullptr, nullptr);
    if (status == CL_INVALID_CONTEXT)
      fail_input("the queue or a buffer is of another context than the one given to kf_kernel_attach");
    if (status == CL_SUCCESS) return;
    check(status, fmt::format("launch {} with grid({}) block({})", launch.recipe->kernel,
                              fmt::join(launch.grid, ", "), fmt::join(launch.block, ", ")));
  }

  const OpenClSite& site_;
  const HostApi& api_;
  opencl::Owned<cl_program> program_;
  std::map<std::string, Function> functions_;
};

class OpenClHost final : public HostDevice {
 public:
  void adopt(void* queue) {
    const HostApi& api = site_.api;
    auto* const context = queue != nullptr ? api.of_queue<cl_context>(queue, CL_QUEUE_CONTEXT) : nullptr;
    if (context == nullptr) fail_input("the stream is not a cl_command_queue, which an OpenCL kernel needs");
    check(api.clRetainContext(context), "keep the queue's context");
    site_.context.reset(context);
    site_.device = api.of_queue<cl_device_id>(queue, CL_QUEUE_DEVICE);
    // Workers know only whole devices.
    cl_device_id whole = site_.device;
    while (auto* parent = opencl::query<cl_device_id>(api.clGetDeviceInfo, whole, CL_DEVICE_PARENT_DEVICE))
      whole = parent;
    const std::vector<opencl::FoundDevice> devices = opencl::find_devices(api);
    const auto found = std::ranges::find(devices, whole, &opencl::FoundDevice::handle);
    if (found == devices.end()) fail_missing("the queue's device is not among those of libOpenCL.so.1");
    site_.info = found->info;
  }

  void open(const std::string& device_id) {
    const HostApi& api = site_.api;
    const opencl::FoundDevice found = opencl::find_device(api, device_id);
    site_.device = found.handle;
    site_.info = found.info;
    site_.context = opencl::create_context(api, found.handle);
    site_.own_queue = opencl::create("create a queue", api.clReleaseCommandQueue, api.clCreateCommandQueue,
                                     site_.context.get(), found.handle, 0);
  }

  const DeviceInfo& info() const override { return site_.info; }
  bool takes_scratch() const override { return !site_.own_queue; }

  bool owns(void* queue) const override {
    return site_.own_queue ||
           (queue != nullptr &&
            site_.api.of_queue<cl_context>(queue, CL_QUEUE_CONTEXT) == site_.context.get() &&
            site_.api.of_queue<cl_device_id>(queue, CL_QUEUE_DEVICE) == site_.device);
  }

  Location locate(void* buffer) const override {
    if (site_.own_queue) return {};  // The kernel sees copies, which are aligned and apart.
    const HostApi& api = site_.api;
    const auto capacity = api.of_buffer<std::int64_t>(buffer, CL_MEM_SIZE);
    if (auto* host = api.of_buffer<void*>(buffer, CL_MEM_HOST_PTR))
      return {0, std::bit_cast<std::uintptr_t>(host), capacity};
    auto* parent = api.of_buffer<void*>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    if (parent == nullptr) return {std::bit_cast<std::uintptr_t>(buffer), 0, capacity};
    return {std::bit_cast<std::uintptr_t>(parent), api.of_buffer<std::size_t>(buffer, CL_MEM_OFFSET),
            capacity};
  }

  std::unique_ptr<HostModule> load(const BuildOutput& build) override {
    return std::make_unique<OpenClHostModule>(site_, build.binary);
  }

 private:
  OpenClSite site_;
};

}  // namespace

std::unique_ptr<HostDevice> attach_opencl_queue(void* queue) {
  auto host = std::make_unique<OpenClHost>();
  host->adopt(queue);
  return host;
}

std::unique_ptr<HostDevice> open_opencl_on_host_memory(const std::string& device_id) {
  auto host = std::make_unique<OpenClHost>();
  host->open(device_id);
  return host;
}

}  // namespace kf
