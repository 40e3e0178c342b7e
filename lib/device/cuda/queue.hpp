#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "device/cuda/driver.hpp"

namespace kf::cuda {

/// A stream that can be held shut while work is queued, so that the host's launch gaps stay out of a time.
class Queue {
 public:
  /// Needs a current context.
  explicit Queue(const Driver& driver);

  const Driver& driver() const { return driver_; }
  CUstream stream() const { return stream_.get(); }

  void hold();
  void release();
  /// Call before queuing anything: a held stream that fills up would block the host for good.
  void make_room();
  void synchronize();

  std::string read(CUdeviceptr address, std::size_t bytes);
  void write(CUdeviceptr address, std::string_view bytes);

 private:
  const Driver& driver_;
  Owned<CUstream> stream_;
  Owned<void*> gate_;  ///< Host memory with the number of the last hold that was released.
  std::uint32_t holds_ = 0;
  int queued_while_held_ = 0;
};

}  // namespace kf::cuda
