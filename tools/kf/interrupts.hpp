#pragma once

#include <atomic>
#include <csignal>
#include <thread>

#include "kf/kf.h"

namespace kf::cli {

/// Turns Ctrl-C and SIGTERM into kf_cancel. Make it before any other thread, which then inherits the mask.
class Interrupts {
 public:
  explicit Interrupts(kf_context* context);
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  bool any() const { return count_ > 0; }

 private:
  sigset_t signals_{};
  std::atomic<int> count_ = 0;
  std::jthread listener_;
};

}  // namespace kf::cli
