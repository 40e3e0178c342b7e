#pragma once

#include <list>

#include "evaluate/fleet/station.hpp"

namespace kf::fleet {

/// One member of a fleet: it answers the census, and serves its posts until it is destroyed.
class Machine {
 public:
  /// Throws Error(missing) within seconds if the server cannot be used. Later it waits for the server for
  /// good.
  Machine(const FleetSettings& settings, const Offer& offer, const std::vector<Post>& posts);
  /// Gives running jobs back to their queues.
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  const std::string& address() const { return connection_.shown(); }
  std::uint64_t jobs_done() const { return shift_.jobs_done; }
  /// Does the housekeeping, and returns the log's new lines. Throws Error(missing) if the server has shut
  /// this machine out.
  std::vector<std::string> tend();
  /// Takes no further job, and waits for those that run, or until `abandon` is requested.
  void drain(const std::stop_token& abandon);

 private:
  void answer_census(Subscription requests, const std::string& offer);
  void report(const std::string& line);

  Connection connection_;
  std::mutex mutex_;
  std::vector<std::string> log_;
  bool was_up_ = true;
  std::stop_source drain_, abandon_;
  Shift shift_;
  std::vector<std::shared_ptr<Workshop>> workshops_;
  std::list<Station> stations_;
  std::jthread census_;
};

}  // namespace kf::fleet
