#include "runtime/miss_handler.hpp"

#include <csignal>

namespace kf {
namespace {

using Miss = SizeEntry::Miss;

/// A host that is never quiet should not pay for searches without end.
constexpr int most_disturbed_searches = 5;

/// The host's signals are for its own threads. A new thread inherits the mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

void await_post(sem_t& semaphore, Clock::time_point deadline) {
  if (deadline == Clock::time_point::max()) {
    sem_wait(&semaphore);
    return;
  }
  const auto at = std::chrono::system_clock::now().time_since_epoch() + (deadline - Clock::now());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(at);
  const timespec until{seconds.count(), std::chrono::nanoseconds(at - seconds).count()};
  sem_timedwait(&semaphore, &until);
}

}  // namespace

MissHandler::MissHandler(const SizeTable& table, Actions actions)
    : table_(table), actions_(std::move(actions)) {
  sem_init(&wake_, 0, 0);
  const SignalsBlocked blocked;
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

MissHandler::~MissHandler() {
  thread_.request_stop();
  sem_post(&wake_);
  thread_.join();
  sem_destroy(&wake_);
}

void MissHandler::note(SizeEntry& entry) noexcept {
  entry.missed_launches.fetch_add(1, std::memory_order_relaxed);
  Miss expected = Miss::none;
  if (entry.miss.load(std::memory_order_relaxed) != expected) return;
  // Counted first, so that a wait after this launch cannot overlook it.
  ++unsettled_;
  if (!entry.miss.compare_exchange_strong(expected, Miss::seen)) --unsettled_;
  sem_post(&wake_);
}

bool MissHandler::wait(double seconds) {
  std::unique_lock lock(mutex_);
  return settled_.wait_until(lock, after_seconds(seconds), [&] { return unsettled_ == 0; });
}

std::string MissHandler::problem_of(const SizeEntry& entry) {
  const std::scoped_lock lock(mutex_);
  const auto found = setbacks_.find(&entry);
  return found == setbacks_.end() ? "" : found->second.problem;
}

void MissHandler::settle(SizeEntry& entry, Miss state, std::string problem, bool is_first_turn) {
  const std::scoped_lock lock(mutex_);
  if (problem.empty()) {
    setbacks_.erase(&entry);
  } else {
    Setback& setback = setbacks_[&entry];
    setback.problem = std::move(problem);
    const bool tries_again = state == Miss::disturbed && ++setback.count < most_disturbed_searches;
    setback.retry_at = tries_again ? after_seconds(actions_.first_retry_s * (1 << (2 * setback.count - 2)))
                                   : Clock::time_point::max();
  }
  entry.miss = state;
  if (is_first_turn) --unsettled_;
}

void MissHandler::record_new_misses() {
  for (SizeEntry* entry : table_.all()) {
    if (entry->miss != Miss::seen) continue;
    try {
      actions_.record(*entry);
      settle(*entry, Miss::recorded, {}, !actions_.tune);
    } catch (const std::exception& error) {
      settle(*entry, Miss::failed, error.what(), true);
    }
  }
}

/// The sizes launched most often come first.
SizeEntry* MissHandler::next_to_tune(Clock::time_point& wake_at) {
  const std::scoped_lock lock(mutex_);
  SizeEntry* best = nullptr;
  for (SizeEntry* entry : table_.all()) {
    if (entry->miss == Miss::disturbed && setbacks_[entry].retry_at > Clock::now()) {
      wake_at = std::min(wake_at, setbacks_[entry].retry_at);
    } else if (entry->miss == Miss::recorded || entry->miss == Miss::disturbed) {
      if (best == nullptr || entry->missed_launches > best->missed_launches) best = entry;
    }
  }
  return best;
}

void MissHandler::tune(SizeEntry& entry, const std::stop_token& stop) {
  const bool is_first_turn = entry.miss.exchange(Miss::tuning) == Miss::recorded;
  try {
    const std::string problem = actions_.tune(entry, stop);
    settle(entry, problem.empty() ? Miss::tuned : Miss::disturbed, problem, is_first_turn);
  } catch (const std::exception& error) {
    settle(entry, Miss::failed, error.what(), is_first_turn);
  }
}

void MissHandler::run(const std::stop_token& stop) {
  while (true) {
    const bool is_last_round = stop.stop_requested();
    record_new_misses();
    if (is_last_round) return;
    {
      const std::scoped_lock lock(mutex_);
      settled_.notify_all();
    }
    Clock::time_point wake_at = Clock::time_point::max();
    if (SizeEntry* entry = actions_.tune ? next_to_tune(wake_at) : nullptr) {
      tune(*entry, stop);
    } else {
      await_post(wake_, wake_at);
    }
  }
}

}  // namespace kf
