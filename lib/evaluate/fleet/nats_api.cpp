#include "evaluate/fleet/nats_api.hpp"

#include <pthread.h>

#include "base/error.hpp"

namespace kf::fleet {
namespace {

NatsApi start_nats() {
  NatsApi api;
  // nats_Open ignores SIGPIPE for the whole process, and signals are the host's business.
  struct sigaction hosts_action{};
  ::sigaction(SIGPIPE, nullptr, &hosts_action);
  const SignalShield shield;
  constexpr std::int64_t lock_spins = 0;
  api.nats_Open(lock_spins);
  ::sigaction(SIGPIPE, &hosts_action, nullptr);
  return api;
}

}  // namespace

SharedLibrary load_nats_library() {
  constexpr const char* remedy = "a fleet needs nats.c 3.4 or later: apt-get install libnats-dev";
  constexpr int oldest_minor = 4;
  constexpr int newest_minor = 20;
  for (int minor = newest_minor; minor >= oldest_minor; --minor) {
    try {
      return {fmt::format("libnats.so.3.{}", minor), {}, remedy};
    } catch (const Error&) {
      continue;
    }
  }
  return {"libnats.so", {}, remedy};
}

const NatsApi& nats() {
  static const NatsApi api = start_nats();
  return api;
}

SignalShield::SignalShield() {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
  ::pthread_sigmask(SIG_BLOCK, &all, &before_);
}

SignalShield::~SignalShield() {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  const timespec at_once{};
  if (sigismember(&before_, SIGPIPE) == 0) ::sigtimedwait(&broken_pipe, nullptr, &at_once);
  ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace kf::fleet
