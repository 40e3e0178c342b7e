#pragma once

#include <functional>
#include <vector>

#include "device/opencl/platforms.hpp"

namespace kf::opencl {

/// A device's context and its one command queue, with the events of the intervals being timed.
class Queue {
 public:
  Queue(const Api& api, FoundDevice device);

  const Api& api() const { return api_; }
  const FoundDevice& device() const { return device_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue handle() const { return queue_.get(); }

  /// Takes over the event of a command that was just queued.
  void note(cl_event event);
  void synchronize() const;

  void begin_interval();
  void end_interval() { is_timing_ = false; }
  std::vector<double> take_intervals();

  std::function<void(bool)> late_compile_listener = [](bool) {};

 private:
  const Api& api_;
  FoundDevice device_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  std::vector<std::vector<Owned<cl_event>>> intervals_;  ///< The first and the last event of each.
  bool is_timing_ = false;
};

}  // namespace kf::opencl
