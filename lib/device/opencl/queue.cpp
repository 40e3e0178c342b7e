#include "device/opencl/queue.hpp"

namespace kf::opencl {

Queue::Queue(const Api& api, FoundDevice device)
    : api_(api),
      device_(std::move(device)),
      context_(create_context(api, device_.handle)),
      queue_(create("create a queue", api.clReleaseCommandQueue, api.clCreateCommandQueue, context(),
                    device_.handle, CL_QUEUE_PROFILING_ENABLE)) {}

void Queue::note(cl_event event) {
  Owned<cl_event> owned(event, api_.clReleaseEvent);
  if (!is_timing_) return;
  if (intervals_.back().size() == 2) intervals_.back().pop_back();
  intervals_.back().push_back(std::move(owned));
}

void Queue::synchronize() const {
  check(api_.clFinish(handle()), "finish the queued work");
}

void Queue::begin_interval() {
  intervals_.emplace_back();
  is_timing_ = true;
}

std::vector<double> Queue::take_intervals() {
  synchronize();
  const auto stamp_ns = [&](const Owned<cl_event>& event, cl_profiling_info which) {
    return query<std::int64_t>(api_.clGetEventProfilingInfo, event.get(), which);
  };
  std::vector<double> intervals_us;
  for (const auto& events : std::exchange(intervals_, {})) {
    const std::int64_t elapsed_ns = events.empty() ? 0
                                                   : stamp_ns(events.back(), CL_PROFILING_COMMAND_END) -
                                                         stamp_ns(events.front(), CL_PROFILING_COMMAND_START);
    intervals_us.push_back(static_cast<double>(elapsed_ns) / 1000);
  }
  return intervals_us;
}

}  // namespace kf::opencl
