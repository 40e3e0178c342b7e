#include "evaluate/pool/device_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

Descriptor acquire_file(const std::string& path, int mode, const std::stop_token& stop) {
  // In a sticky folder, O_CREAT is refused for another user's file even if it exists.
  constexpr int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  Descriptor file(::open(path.c_str(), flags));
  if (!file) file = Descriptor(::open(path.c_str(), flags | O_CREAT, 0644));
  // Polls, because a blocking flock cannot be cancelled without a signal.
  // A process that was suspended in its turn would otherwise hold up every other for good.
  const auto patience = after_seconds(120);
  while (file && Clock::now() < patience && ::flock(file.get(), mode | LOCK_NB) != 0 &&
         errno == EWOULDBLOCK) {
    if (stop.stop_requested()) fail_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return file;
}

}  // namespace

DeviceLock::DeviceLock(const fs::path& file, bool is_exclusive, const std::stop_token& stop) {
  // Whoever waits holds the turnstile, so that a stream of newcomers cannot starve it.
  const Descriptor turnstile = acquire_file(file.string() + ".queue", LOCK_EX, stop);
  file_ = acquire_file(file, is_exclusive ? LOCK_EX : LOCK_SH, stop);
  if (turnstile) ::flock(turnstile.get(), LOCK_UN);
}

void DeviceLock::release() const {
  // Closing would not do: a child that the host forked may share the descriptor.
  if (file_) ::flock(file_.get(), LOCK_UN);
}

}  // namespace kf
