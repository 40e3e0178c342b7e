#pragma once

#include <stop_token>

#include "base/files.hpp"

namespace kf {

/// A turn on a device, among threads and processes alike. A process that dies gives its turn up.
class DeviceLock {
 public:
  /// Waits for the turn; throws Error(cancelled) on `stop`. If the file cannot be opened, or
  /// the wait takes minutes, nothing is locked: the timing notices another user of a GPU by itself.
  DeviceLock(const fs::path& file, bool is_exclusive, const std::stop_token& stop);
  ~DeviceLock() { release(); }
  DeviceLock(const DeviceLock&) = delete;
  DeviceLock& operator=(const DeviceLock&) = delete;

  /// Safe from any thread.
  void release() const;

 private:
  Descriptor file_;
};

}  // namespace kf
