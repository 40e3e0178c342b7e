#include "worker/lifetime.hpp"

#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/process.hpp"
#include "worker/protocol.hpp"

namespace kf {
namespace {

std::string_view crash_cause(int signal) {
  switch (signal) {
    case SIGSEGV:
    case SIGBUS:
      return "illegal memory access: outside every buffer, misaligned, or a write to an input\n";
    case SIGABRT:
      return "aborted\n";
    default:
      return "illegal instruction or trap, often from undefined behaviour\n";
  }
}

void on_crash(int signal) {
  for (const std::string_view text : {crash_mark, crash_cause(signal)}) {
    if (::write(STDERR_FILENO, text.data(), text.size()) < 0) break;
  }
  ::_exit(128 + signal);
}

}  // namespace

void die_with_host(pid_t host) {
  std::thread([host_exit = open_pidfd(host)] {
    // A hang-up alone is not enough: a forked copy of the host may hold the channel open.
    std::array<pollfd, 2> watched{{{host_exit.get(), POLLIN}, {STDIN_FILENO, POLLRDHUP}}};
    while (host_exit && ::poll(watched.data(), watched.size(), -1) < 0) {
    }
    ::kill(0, SIGKILL);
  }).detach();
}

void report_crashes() {
  const rlimit no_core_files{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core_files);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT}) std::signal(signal, on_crash);
}

}  // namespace kf
