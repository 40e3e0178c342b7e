#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "base/clock.hpp"
#include "base/memo.hpp"
#include "evaluate/fleet/messages.hpp"

namespace kf::fleet {

/// Where a serving machine runs jobs: a local evaluator, with the blobs that it has fetched. Blobs and
/// compilers' caches only grow, so the whole is replaced now and then. Safe to share between threads.
class Workshop {
 public:
  using MakeEvaluator = std::function<std::unique_ptr<Evaluator>()>;

  explicit Workshop(MakeEvaluator make) : make_(std::move(make)) {}

  /// Fetches what the order names, runs it on `device` and uploads what it made. Throws MissingBlob, Outage
  /// and Error.
  Receipt run(const Connection& connection, Order order, const DeviceInfo& device,
              const std::stop_token& stop);
  /// Ends the workers, which frees the device's memory, if there has been no job for a minute.
  void close_if_idle();

 private:
  struct Stock {
    std::unique_ptr<Evaluator> evaluator;
    Memo<std::string> fetched;
    std::atomic<std::int64_t> bytes = 0;
    std::int64_t jobs = 0;
  };
  std::shared_ptr<Stock> borrow();

  MakeEvaluator make_;
  std::mutex mutex_;
  std::shared_ptr<Stock> stock_;
  Clock::time_point last_busy_;
};

}  // namespace kf::fleet
