#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "evaluate/fleet/streams.hpp"
#include "evaluate/fleet/workshop.hpp"

namespace kf::fleet {

/// One queue that a machine serves, and where its jobs run.
struct Post {
  std::string queue;
  std::shared_ptr<Workshop> workshop;
  DeviceInfo device;      ///< Only its language, if the jobs are builds that need no device.
  std::size_t lanes = 1;  ///< Jobs at once.
  /// While short jobs are piling up, it holds one more, so that the device never waits for the network.
  bool prefetches = false;
};

/// What the stations of a machine share.
struct Shift {
  const Connection& connection;
  std::string host;
  /// For the machine's log; called from any thread.
  std::function<void(const std::string&)> report;
  std::stop_token drain;    ///< No further job is taken.
  std::stop_token abandon;  ///< Running jobs go back to their queue.
  std::atomic<std::uint64_t> jobs_done = 0;
};

/// The threads that serve one post. Destroying it waits for them, so request `Shift::drain` first.
class Station {
 public:
  Station(Shift& shift, Post post);

 private:
  void run_lane(bool is_spare);
  void answer_roll_calls(Subscription calls);
  void handle(const Delivery& delivery);
  /// Empty if there is nobody to tell, or another worker should try.
  std::optional<Receipt> carry_out(const Delivery& delivery, const Order& order);
  void keep_alive(const Delivery& delivery, const std::string& client, std::stop_source& job,
                  const std::stop_token& done) const;
  void set_wants_spare(bool wants);
  bool is_resting() const { return Clock::now() < rest_end_.load(); }

  Shift& shift_;
  Post post_;
  std::atomic<Clock::time_point> rest_end_;
  std::atomic<int> failures_in_a_row_ = 0;
  std::mutex mutex_;
  std::condition_variable_any spare_wanted_;
  bool wants_spare_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace kf::fleet
