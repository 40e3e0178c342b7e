#include "base/process.hpp"

#include <sched.h>

#include <catch2/catch_test_macros.hpp>
#include <csignal>
#include <thread>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace kf {
namespace {

SpawnRequest shell(const std::string& script) {
  return {.command = {"sh", "-c", script}, .environment = worker_environment()};
}

TEST_CASE("a child's output and status come back") {
  Process child(shell("echo out; echo err >&2; exit 7"));
  CHECK(child.wait(after_seconds(60)) == Process::Event::exited);
  CHECK(child.finish() == 7);
  CHECK(child.take_output() == "out\nerr\n");
}

TEST_CASE("a child's end is seen in a host that ignores SIGCHLD") {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  Process child(shell("exit 7"));
  CHECK(child.wait(after_seconds(60)) == Process::Event::exited);
  CHECK_FALSE(child.finish());
  std::signal(SIGCHLD, before);
}

TEST_CASE("a flood of output is cut in the middle") {
  Process child(shell("echo first; yes | head -c 5000000; echo last"));
  child.wait(after_seconds(60));
  const std::string output = child.take_output();
  CHECK(output.starts_with("first\n"));
  CHECK(output.ends_with("last\n"));
  CHECK(output.size() < 200000);
}

TEST_CASE("waiting ends at the deadline or on a stop") {
  Process child(shell("sleep 600"));
  CHECK(child.wait(after_seconds(0.01)) == Process::Event::timed_out);
  const std::stop_source stop;
  const std::jthread stopper([source = stop]() mutable { source.request_stop(); });
  CHECK(child.wait(after_seconds(600), stop.get_token()) == Process::Event::stopped);
  CHECK(child.finish() == 128 + SIGKILL);
}

TEST_CASE("a worker's environment holds no keys") {
  ::setenv("ANTHROPIC_API_KEY", "secret", 1);
  Process child(shell("echo \"[$ANTHROPIC_API_KEY]\""));
  child.wait(after_seconds(60));
  ::unsetenv("ANTHROPIC_API_KEY");
  CHECK(child.take_output() == "[]\n");
}

TEST_CASE("a missing program is an error") {
  CHECK_THROWS_AS(Process({.command = {"no-such-program-anywhere"}}), Error);
}

TEST_CASE("the available cores follow the affinity mask") {
  cpu_set_t before;
  cpu_set_t one;
  sched_getaffinity(0, sizeof before, &before);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  CHECK(available_cores() == 1);
  sched_setaffinity(0, sizeof before, &before);
}

}  // namespace
}  // namespace kf
