#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cmath>
#include <csignal>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

constexpr std::size_t kept_output_bytes = std::size_t{64} << 10;

std::vector<char*> null_terminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const SpawnRequest& request, int output) {
  const auto program = find_program(request.command.at(0));
  if (!program) fail_missing("cannot run {}: no such program", request.command[0]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (request.input >= 0) {
    posix_spawn_file_actions_adddup2(&actions, request.input, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&actions, request.output >= 0 ? request.output : output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (!request.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, request.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                            (request.own_group ? POSIX_SPAWN_SETPGROUP : 0));

  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, fs::absolute(*program).c_str(), &actions, &attributes,
                  null_terminated(request.command).data(), null_terminated(request.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail_missing("cannot run {}: {}", program->string(), errno_text(error));
  return pid;
}

}  // namespace

Descriptor open_pidfd(pid_t pid) {
  return Descriptor(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
}

Process::Process(const SpawnRequest& request) : parent_(::getpid()), own_group_(request.own_group) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_missing("cannot create a pipe: {}", errno_text());
  output_pipe_ = Descriptor(ends[0]);
  const Descriptor write_end(ends[1]);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  pid_ = spawn(request, write_end.get());
  exit_ = open_pidfd(pid_);
  if (!exit_ && errno != ESRCH) {
    const std::string cause = errno_text();
    finish();
    fail_missing("cannot watch a child process: {}; kf needs pidfd_open, which came with Linux 5.3", cause);
  }
}

Process::~Process() {
  // After a fork, the copy does not own the child.
  if (::getpid() == parent_) finish();
}

bool Process::collect_output() {
  std::array<char, 16384> piece{};
  const ssize_t count = ::read(output_pipe_.get(), piece.data(), piece.size());
  if (count == 0) output_pipe_ = {};
  if (count <= 0) return false;
  output_.append(piece.data(), static_cast<std::size_t>(count));
  if (output_.size() > 2 * kept_output_bytes) {
    output_.replace(kept_output_bytes / 2, output_.size() - kept_output_bytes, "\n[...]\n");
  }
  return true;
}

Process::Event Process::wait(Clock::time_point deadline, const std::stop_token& stop, int descriptor) {
  const Descriptor wake(::eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(wake.get(), 1); });
  while (exit_) {
    std::array<pollfd, 4> watched{
        {{descriptor, POLLIN}, {exit_.get(), POLLIN}, {output_pipe_.get(), POLLIN}, {wake.get(), POLLIN}}};
    const double wait_ms = std::clamp(std::ceil(1000 * seconds_until(deadline)), 0.0, 60000.0);
    ::poll(watched.data(), watched.size(), static_cast<int>(wait_ms));
    if (watched[2].revents != 0) collect_output();
    if (stop.stop_requested()) return Event::stopped;
    if (watched[0].revents != 0) return Event::readable;
    if (watched[1].revents != 0) break;
    if (Clock::now() >= deadline) return Event::timed_out;
  }
  return Event::exited;
}

std::optional<int> Process::finish() {
  if (pid_ == 0) return status_;
  ::kill(own_group_ ? -pid_ : pid_, SIGKILL);
  int status = 0;
  pid_t reaped = 0;
  do {
    reaped = ::waitpid(pid_, &status, 0);
  } while (reaped < 0 && errno == EINTR);
  if (reaped == pid_) status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  pid_ = 0;
  exit_ = {};
  return status_;
}

std::string Process::take_output() {
  // Bounded, in case a living child writes as fast as this reads.
  for (int piece = 0; piece < 64 && output_pipe_ && collect_output(); ++piece) {
  }
  return std::exchange(output_, {});
}

}  // namespace kf
