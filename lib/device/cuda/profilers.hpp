#pragma once

#include <cuda.h>

#include <functional>
#include <memory>

#include "device/cuda/timer.hpp"
#include "kf/device.hpp"

namespace kf::cuda {

/// "timeline": when each launch of a timed run started and ended. `timer` gives the device's own.
std::unique_ptr<Profiler> make_timeline_profiler(std::function<Timer&()> timer);
/// "counters": the hardware's, through CUPTI's range profiler.
std::unique_ptr<Profiler> make_counter_profiler(Device& device, CUcontext context, CUdevice ordinal);

}  // namespace kf::cuda
