#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kf/device.hpp"
#include "task/kernels/number_formats.h"
// Must follow number_formats.h.
#include "worker/kernels/harness.h"

namespace kf {

/// Runs kernels/harness.h over buffers, so that big tensors never leave the device.
class Harness {
 public:
  /// `binary` is harness_source() built for the device. If it is empty, the host works on mapped buffers.
  Harness(Device& device, std::string_view binary);

  kf_totals run(const kf_job& job, Buffer& data, Buffer* expected = nullptr, Buffer* initial = nullptr);

 private:
  kf_totals run_on_device(const kf_job& job, Buffer& data, Buffer* expected, Buffer* initial);

  Device& device_;
  std::unique_ptr<Module> module_;
  std::unique_ptr<Buffer> parts_;
};

/// Device code with the kernels kf_walk_kernel and kf_merge_kernel.
std::string harness_source();
/// A CPU's memory is the host's, so compiling the harness for it would only cost time.
inline bool wants_device_harness(const DeviceInfo& device) {
  return !device.is_cpu && device.has_f64;
}

}  // namespace kf
