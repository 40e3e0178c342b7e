#include "evaluate/fleet/machine.hpp"

#include "base/error.hpp"

namespace kf::fleet {

Machine::Machine(const FleetSettings& settings, const Offer& offer, const std::vector<Post>& posts)
    : connection_(settings),
      shift_{connection_, offer.host, std::bind_front(&Machine::report, this), drain_.get_token(),
             abandon_.get_token()} {
  try {
    for (const Post& post : posts) create_queue(connection_, post.queue);
    for (const Post& post : posts) {
      workshops_.push_back(post.workshop);
      stations_.emplace_back(shift_, post);
    }
    census_ =
        std::jthread(&Machine::answer_census, this, connection_.subscribe(census_subject), encode(offer));
    connection_.flush();
  } catch (const Outage& outage) {
    drain_.request_stop();
    fail_missing("cannot use the fleet at {}: {}", address(), outage.what());
  } catch (...) {
    drain_.request_stop();
    throw;
  }
  if (connection_.is_exposed())
    report(fmt::format("kernels, data and credentials travel to {} in the clear; use tls://", address()));
}

Machine::~Machine() {
  drain_.request_stop();
  abandon_.request_stop();
}

void Machine::answer_census(Subscription requests, const std::string& offer) {
  while (!drain_.stop_requested()) {
    try {
      if (const auto request = requests.next(10, drain_.get_token()); request && !request->reply.empty())
        connection_.publish(request->reply, offer);
    } catch (const std::exception&) {
      continue;  // The client asks again.
    }
  }
}

void Machine::report(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  if (log_.empty() || log_.back() != line) log_.push_back(line);
}

std::vector<std::string> Machine::tend() {
  connection_.require_open();
  if (const bool is_up = connection_.is_up(); std::exchange(was_up_, is_up) != is_up)
    report(is_up ? "the server is back" : "lost the server; waiting for it");
  for (const auto& workshop : workshops_) workshop->close_if_idle();
  const std::scoped_lock lock(mutex_);
  return std::exchange(log_, {});
}

void Machine::drain(const std::stop_token& abandon) {
  const std::stop_callback hurry(abandon, [this] { abandon_.request_stop(); });
  drain_.request_stop();
  stations_.clear();
}

}  // namespace kf::fleet
