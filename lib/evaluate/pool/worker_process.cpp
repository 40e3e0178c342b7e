#include "evaluate/pool/worker_process.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/shared_library.hpp"
#include "device/backends.hpp"
#include "device/plugin/arguments.hpp"
#include "worker/protocol.hpp"

namespace kf {
namespace {

std::vector<std::string> environment_for(const WorkerSettings& settings) {
  const fs::path& scratch = settings.scratch;
  std::vector<std::string> environment = worker_environment();
  for (const auto& backend : builtin_backends()) {
    if (backend->language() == settings.language)
      std::ranges::move(backend->environment(), std::back_inserter(environment));
  }
  // Drivers and compilers keep their caches and temporary files in the only folder that they may write to.
  for (const char* name : {"HOME", "TMPDIR", "XDG_CACHE_HOME"})
    environment.push_back(fmt::format("{}={}", name, scratch.string()));
  // Lazy loading would synchronize in the middle of a timed interval.
  environment.insert(environment.end(), {"CUDA_MODULE_LOADING=EAGER", "CUDA_CACHE_DISABLE=1", "LC_ALL=C"});
  return environment;
}

}  // namespace

fs::path find_worker(const fs::path& chosen) {
  if (!chosen.empty()) {
    if (!find_program(fs::absolute(chosen)))
      fail_missing("worker_path: {} is not a program", chosen.string());
    return fs::absolute(chosen);
  }
  for (const char* place : {".", "../bin", "../../bin"}) {
    if (const auto program = find_program(own_folder() / place / "kf-worker"))
      return program->lexically_normal();
  }
  // A program that links libkf.a may be anywhere.
  if (const auto program = find_program("kf-worker")) return *program;
  fail_missing(
      "kf-worker is not in {}, in the bin folder beside it or on PATH; install it there, or set worker_path",
      own_folder().string());
}

WorkerProcess::WorkerProcess(const fs::path& program, const WorkerSettings& settings,
                             std::vector<std::string> wrapper)
    : program_(program), is_wrapped_(!wrapper.empty()) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    fail_missing("cannot create a socket: {}", errno_text());
  channel_.emplace(Descriptor(ends[0]));
  const Descriptor workers_end(ends[1]);
  fs::create_directories(settings.scratch);
  wrapper.insert(wrapper.end(), {program.string(), std::to_string(settings.host),
                                 std::to_string(static_cast<int>(settings.language)),
                                 settings.blob_folder.string(), settings.scratch.string()});
  std::ranges::move(plugin::to_arguments(settings.libraries), std::back_inserter(wrapper));
  process_.emplace(SpawnRequest{wrapper, environment_for(settings), settings.scratch, workers_end.get()});
}

std::optional<Json> WorkerProcess::next_message(Clock::time_point deadline, const std::stop_token& stop,
                                                JobResult& result) {
  while (true) {
    if (std::optional<Json> message = channel_->next()) return message;
    const Process::Event event = process_->wait(deadline, stop, channel_->descriptor());
    if (event == Process::Event::readable && channel_->receive()) continue;
    if (event == Process::Event::timed_out) result.outcome = JobResult::Outcome::timed_out;
    if (event == Process::Event::stopped) result.outcome = JobResult::Outcome::cancelled;
    return std::nullopt;
  }
}

bool WorkerProcess::greet(double limit_s, const std::stop_token& stop, JobResult& result) {
  if (is_greeted_) return true;
  constexpr double start_limit_s = 60;
  const std::optional<Json> greeting =
      next_message(after_seconds(is_wrapped_ ? limit_s : start_limit_s), stop, result);
  if (!greeting) {
    if (is_wrapped_ || result.outcome == JobResult::Outcome::cancelled) return false;
    process_->wait(after_seconds(1));
    if (process_->finish() == 128 + SIGKILL && result.outcome == JobResult::Outcome::lost) return false;
    fail_missing("{} did not start as a kf worker: {}", program_.string(),
                 abbreviate(process_->take_output(), 500));
  }
  const Json version = greeting->is_object() ? greeting->value("version", Json()) : Json();
  if (version != worker_version) {
    fail_missing("{} has version {}, but the library needs \"{}\"; install the two together",
                 program_.string(), dump(version), worker_version);
  }
  return is_greeted_ = true;
}

void WorkerProcess::converse(const Job& job, const std::stop_token& stop, JobResult& result) {
  if (!channel_->send({{"kind", job.kind}, {"device", job.device.id}, {"request", job.request}})) return;
  double limit_s = job.limit_s;
  while (const std::optional<Json> message = next_message(after_seconds(limit_s), stop, result)) {
    if (message->contains("error")) {
      throw Error(message->at("error_kind").get<ErrorKind>(),
                  "kf-worker: " + message->at("error").get<std::string>());
    }
    if (message->contains("reply")) {
      message->at("reply").get_to(result.reply);
      message->at("files").get_to(result.blobs);
      result.outcome = JobResult::Outcome::done;
      if (message->at("is_last").get<bool>()) channel_.reset();
      return;
    }
    message->at("step").get_to(result.step);
    message->at("limit_s").get_to(limit_s);
    if (limit_s <= 0) limit_s = job.limit_s;
  }
}

JobResult WorkerProcess::execute(const Job& job, const std::stop_token& stop) {
  const auto start = Clock::now();
  JobResult result;
  try {
    if (greet(job.limit_s, stop, result)) converse(job, stop, result);
  } catch (const Json::exception&) {
    result.outcome = JobResult::Outcome::crashed;
    result.output = fmt::format("{}it corrupted the worker's memory\n", crash_mark);
  } catch (const Error&) {
    channel_.reset();
    throw;
  }
  if (result.outcome != JobResult::Outcome::done) {
    channel_.reset();
    // A wrapper prints its findings after the worker has gone.
    if (is_wrapped_ && result.outcome == JobResult::Outcome::lost) process_->wait(after_seconds(5), stop);
    const int status = process_->finish().value_or(128 + SIGKILL);
    result.output += process_->take_output();
    const bool died_by_itself =
        mentions(result.output, crash_mark) || (status != 128 + SIGKILL && status != 128 + SIGTERM);
    if (result.outcome == JobResult::Outcome::lost && died_by_itself)
      result.outcome = JobResult::Outcome::crashed;
  } else {
    result.output = process_->take_output();
  }
  result.busy_s = seconds_since(start);
  return result;
}

std::string WorkerProcess::close(double limit_s, const std::stop_token& stop) {
  if (channel_) channel_->send(nullptr);
  process_->wait(after_seconds(limit_s), stop);
  process_->finish();
  channel_.reset();
  return process_->take_output();
}

}  // namespace kf
