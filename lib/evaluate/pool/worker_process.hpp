#pragma once

#include <optional>
#include <stop_token>

#include "base/process.hpp"
#include "kf/evaluator.hpp"
#include "worker/channel.hpp"
#include "worker/serve.hpp"

namespace kf {

/// The host's end of one kf-worker.
class WorkerProcess {
 public:
  /// `wrapper` is a command to run the worker under, such as a sanitizer.
  WorkerProcess(const fs::path& program, const WorkerSettings& settings, std::vector<std::string> wrapper);

  /// `JobResult::blobs` holds the names of files in the worker's scratch folder, not yet hashes.
  /// Throws Error if the worker cannot start or reports trouble of its own.
  JobResult execute(const Job& job, const std::stop_token& stop);
  /// Lets the worker end by itself, and returns what it or its wrapper printed on the way.
  std::string close(double limit_s, const std::stop_token& stop);
  bool is_usable() const { return channel_.has_value(); }

 private:
  /// Empty if no message will come; `result.outcome` then says why.
  std::optional<Json> next_message(Clock::time_point deadline, const std::stop_token& stop,
                                   JobResult& result);
  bool greet(double limit_s, const std::stop_token& stop, JobResult& result);
  void converse(const Job& job, const std::stop_token& stop, JobResult& result);

  fs::path program_;
  bool is_wrapped_;
  bool is_greeted_ = false;
  std::optional<Channel> channel_;
  std::optional<Process> process_;
};

/// Looks beside the library, unless `chosen` names the program. Throws Error(missing).
fs::path find_worker(const fs::path& chosen);

}  // namespace kf
