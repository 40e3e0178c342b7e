#pragma once

#include <semaphore.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "base/clock.hpp"
#include "runtime/size_table.hpp"

namespace kf {

/// The thread that does for a miss all that a launch must not.
class MissHandler {
 public:
  struct Actions {
    std::function<void(const SizeEntry&)> record;
    /// May be empty. Returns why the times could not be trusted, or nothing once the sizes are tuned.
    std::function<std::string(SizeEntry&, const std::stop_token&)> tune;
    double first_retry_s = 10;
  };

  MissHandler(const SizeTable& table, Actions actions);
  /// Abandons a search, but records every miss.
  ~MissHandler();
  MissHandler(const MissHandler&) = delete;
  MissHandler& operator=(const MissHandler&) = delete;

  /// Takes no lock, and allocates nothing.
  void note(SizeEntry& entry) noexcept;
  /// Whether every miss had had its first turn within `seconds`.
  bool wait(double seconds);
  /// Why the entry's last turn came to nothing; empty if it did not.
  std::string problem_of(const SizeEntry& entry);

 private:
  struct Setback {
    std::string problem;
    int count = 0;
    Clock::time_point retry_at = Clock::time_point::max();
  };

  void run(const std::stop_token& stop);
  void record_new_misses();
  SizeEntry* next_to_tune(Clock::time_point& wake_at);
  void tune(SizeEntry& entry, const std::stop_token& stop);
  void settle(SizeEntry& entry, SizeEntry::Miss state, std::string problem, bool is_first_turn);

  const SizeTable& table_;
  Actions actions_;
  sem_t wake_{};  ///< Posting is lock-free, unlike notifying a condition variable safely.
  std::atomic<std::size_t> unsettled_ = 0;
  std::mutex mutex_;
  std::condition_variable settled_;
  std::map<const SizeEntry*, Setback> setbacks_;
  std::jthread thread_;
};

}  // namespace kf
