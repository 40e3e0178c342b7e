#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "kf/device_info.hpp"
#include "kf/profiler.hpp"

namespace kf {

/// What every method below throws.
class DeviceError : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    refused,  ///< The request was not valid; the device is unharmed.
    fault,    ///< A kernel failed, and this process can no longer trust the device.
    out_of_memory,
  };
  DeviceError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// Which end of a buffer touches unmapped memory, where the device can do that.
enum class Placement : std::uint8_t { plain, guard_start, guard_end };
enum class Protection : std::uint8_t { read_write, read_only, sealed };

/// Device memory that starts on a 256-byte boundary. Offsets may reach into the bands on either side, which
/// are mapped but belong to nobody. `fill` and `copy_from` are queued; the rest wait for queued work first.
class Buffer {
 public:
  virtual ~Buffer() = default;

  virtual std::int64_t size() const = 0;
  virtual std::int64_t band_before() const = 0;
  virtual std::int64_t band_after() const = 0;
  virtual std::string read(std::int64_t offset, std::int64_t bytes) = 0;
  virtual void write(std::int64_t offset, std::string_view bytes) = 0;
  virtual void fill(std::int64_t offset, std::int64_t bytes, std::uint8_t value) = 0;
  /// `source` is of the same device and size.
  virtual void copy_from(const Buffer& source) = 0;
  /// Does nothing where the device cannot protect memory.
  virtual void protect(Protection protection) = 0;
  /// The contents in host memory, until the pointer is dropped. Null where the back end cannot map.
  virtual std::shared_ptr<void> map() { return nullptr; }
};

/// One of `buffer`, `local_bytes` and `bytes`; with none of them, a null pointer.
struct KernelArgument {
  struct Pointer {
    std::size_t offset = 0;
    const Buffer* buffer = nullptr;
  };
  const Buffer* buffer = nullptr;
  std::int64_t local_bytes = 0;
  std::string bytes;
  std::vector<Pointer> pointers;  ///< Addresses to write into `bytes`.
};

struct Launch {
  std::string symbol;
  std::vector<KernelArgument> arguments;
  Dim3 grid{1, 1, 1};  ///< In blocks.
  Dim3 block{1, 1, 1};
  Dim3 cluster{1, 1, 1};
  std::int64_t shared_bytes = 0;
  bool cooperative = false;
  bool overlap = false;  ///< May start while the launch before it runs.
};

/// A loaded binary. It must not outlive its device.
class Module {
 public:
  virtual ~Module() = default;

  /// Queues the launch behind all earlier work.
  virtual void launch(const Launch& launch) = 0;
  /// How many blocks of this launch fit on one multiprocessor.
  virtual int occupancy(const Launch& launch) = 0;
  /// Copies a buffer or `bytes` into a constant symbol.
  virtual void set_constant(const std::string& symbol, const KernelArgument& value) = 0;
  /// Empty if the binary has no such variable.
  virtual std::string read_global(const std::string& symbol) = 0;
};

/// Extents run outermost first.
struct TensorMapLayout {
  int element_bytes = 0;
  std::vector<std::int64_t> dims, strides, box;
  int swizzle_bytes = 0;
};

/// The state of a device over a few milliseconds.
struct Conditions {
  double clock_mhz = 0;
  bool is_shared = false;  ///< Another process ran on it.
};

/// An open device with one queue of work, used by one thread.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Buffer> allocate(std::int64_t bytes, Placement placement) = 0;
  virtual std::unique_ptr<Module> load(std::string_view binary) = 0;
  /// The bytes of a TMA descriptor.
  virtual std::string encode_tensor_map(const Buffer& buffer, const TensorMapLayout& layout) = 0;
  virtual void synchronize() = 0;

  /// Times the work queued between the two calls, from its first start to its last end, on the device.
  /// Nothing may wait for the device in between.
  virtual void begin_interval() = 0;
  virtual void end_interval() = 0;
  /// Waits, and returns the microseconds of each interval since the last call.
  virtual std::vector<double> take_intervals() = 0;
  virtual std::string timer_name() = 0;
  /// A timer may trace every launch. This stops that until the next interval.
  virtual void rest_timer() {}

  /// Queues work that leaves none of the buffers in the last-level cache.
  virtual void flush_cache() = 0;
  /// Queues work that leaves every multiprocessor's shared memory filled with `byte`.
  virtual void poison_shared(std::uint8_t byte) = 0;
  /// Starts a load beside the queue, so that the next launches' blocks run in an unusual order.
  virtual void disturb(std::uint64_t seed) = 0;
  /// Empty where the device offers no way to tell.
  virtual std::optional<Conditions> observe() = 0;

  /// The vendor's sources of metrics. They must not outlive the device.
  virtual std::vector<std::unique_ptr<Profiler>> make_profilers() { return {}; }

  /// Some drivers compile at a kernel's first launch. `listener` hears when that begins (true) and ends.
  virtual void on_late_compile(const std::function<void(bool)>& /*listener*/) {}
};

}  // namespace kf
