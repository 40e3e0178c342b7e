#include "interrupts.hpp"

#include <pthread.h>

#include <chrono>

namespace kf::cli {

Interrupts::Interrupts(kf_context* context) {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  listener_ = std::jthread([this, context](const std::stop_token& stop) {
    std::chrono::steady_clock::time_point last;
    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !stop.stop_requested();) {
      // Wrappers such as timeout(1) deliver one interrupt twice, and a second one would abandon the winner.
      const auto now = std::chrono::steady_clock::now();
      if (now - last < std::chrono::milliseconds(200)) continue;
      last = now;
      kf_cancel(context);
      ++count_;
    }
  });
}

Interrupts::~Interrupts() {
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
}

}  // namespace kf::cli
