#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "kf/backend.hpp"

namespace kf {

/// One piece of work for a worker. It is self-contained, names headers and data by hash, and is safe to run
/// twice.
struct Job {
  enum class Kind : std::uint8_t { probe, build, run };

  Kind kind = Kind::probe;
  DeviceInfo device;
  std::string request;        ///< Versioned JSON.
  bool is_timed = false;      ///< It needs the device to itself.
  bool fresh_worker = false;  ///< It must not run in a process that has run another candidate.
  Sanitizer sanitizer;        ///< If it has a command, the worker runs under that.
  double limit_s = 0;         ///< For each step that sets no limit of its own.
};

struct JobResult {
  enum class Outcome : std::uint8_t {
    done,
    crashed,  ///< The worker's own code, or native code that it loaded, ended it.
    timed_out,
    lost,  ///< Something else ended the worker; the job may be tried again.
    cancelled,
  };

  Outcome outcome = Outcome::lost;
  std::string reply;               ///< JSON, when done.
  std::vector<std::string> blobs;  ///< The hashes of what the job produced.
  std::string step;                ///< What the worker was doing last, such as "candidate".
  std::string output;              ///< What it printed.
  double busy_s = 0;               ///< Without the wait for a worker.
};

/// Runs jobs somewhere other than the calling process. Every method is safe to call from many threads.
class Evaluator {
 public:
  using Sink = std::function<void(std::string_view)>;

  virtual ~Evaluator() = default;

  virtual std::string_view name() const = 0;
  /// How many builds can run at once.
  virtual std::size_t parallelism() const = 0;
  /// Stores what `produce` streams to its sink, for jobs to name, and returns its SHA-256.
  virtual std::string put_blob(const std::function<void(const Sink&)>& produce) = 0;
  virtual void get_blob(const std::string& hash, const Sink& sink) = 0;
  /// Those of the machines where jobs for `device` run, which by default is this one.
  virtual std::vector<Sanitizer> sanitizers(const Backend& backend, const DeviceInfo& /*device*/,
                                            bool sample_blocks) {
    return backend.sanitizers(sample_blocks);
  }
  /// Blocks until the job ends or `stop` is requested.
  virtual JobResult execute(const Job& job, std::stop_token stop) = 0;
};

}  // namespace kf
