#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "kf/backend.hpp"

namespace kf {

class Work;

/// A binary loaded into the host's context. Everything throws DeviceError.
class HostModule {
 public:
  struct Symbol {
    void* address = nullptr;
    std::size_t bytes = 0;
  };

  virtual ~HostModule() = default;

  // Called by one thread at a time, while others may launch.
  /// A handle that lives as long as the module.
  virtual void* function(const std::string& symbol, bool has_dynamic_shared, bool has_clusters) = 0;
  virtual Symbol constant(const std::string& symbol) = 0;
  /// A descriptor that lacks only its buffer's address. Empty if the driver refuses the layout.
  virtual std::string blank_tensor_map(const TensorMapLayout& /*layout*/) { return {}; }

  // Safe from many threads.
  /// How many blocks fit on one multiprocessor.
  virtual int occupancy(void* function, std::int64_t threads, std::int64_t shared_bytes) const = 0;
  virtual void enqueue(Work& work, void* stream) const = 0;
};

/// A context of the host application's, on one device.
class HostDevice {
 public:
  /// Two buffers can overlap only if they have one owner.
  struct Location {
    std::uintptr_t owner = 0;
    std::uintptr_t start = 0;
    std::int64_t capacity = -1;  ///< Negative if unknown.
  };

  virtual ~HostDevice() = default;

  /// With no `compiler` for CUDA, whose compilers stay out of this process.
  virtual const DeviceInfo& info() const = 0;
  /// Whether a stream or queue belongs to this context and device.
  virtual bool owns(void* stream) const = 0;
  virtual Location locate(void* buffer) const = 0;
  /// Whether the caller's scratch is needed.
  virtual bool takes_scratch() const { return true; }
  /// Must not outlive the device. Safe while the host captures a graph on any thread.
  virtual std::unique_ptr<HostModule> load(const BuildOutput& build) = 0;
};

/// The context of `stream`, or the thread's current one; null if there is none.
std::unique_ptr<HostDevice> find_cuda_context(void* stream);
std::unique_ptr<HostDevice> retain_cuda_context(const std::string& uuid);
std::unique_ptr<HostDevice> attach_opencl_queue(void* queue);
/// A context of kf's own, whose launches copy host memory in and out, and wait.
std::unique_ptr<HostDevice> open_opencl_on_host_memory(const std::string& device_id);

}  // namespace kf
