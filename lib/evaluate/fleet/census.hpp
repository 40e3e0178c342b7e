#pragma once

#include <set>
#include <string>
#include <vector>

#include "evaluate/fleet/messages.hpp"

namespace kf::fleet {

/// The cards that share a work queue.
struct DeviceKind {
  /// Its device's `id` counts kinds, not cards, and its `uuid` is the kind. It has every card's sanitizers.
  CardOffer card;
  std::size_t cards = 0;
  std::size_t compile_jobs = 0;
  std::set<std::string> hosts;
};

/// Who serves a fleet at one moment.
struct Census {
  std::vector<Offer> machines;
  std::vector<DeviceKind> kinds;      ///< GPUs first.
  std::vector<std::string> warnings;  ///< Of the machines that were left out.

  /// Null if no card is of that kind.
  const DeviceKind* find(const std::string& kind) const;
};

Census count_offers(const std::vector<Offer>& offers);
/// Asks every machine. If there is none, it asks again for `patience_s`, since they may be starting too.
Census take_census(const Connection& connection, double patience_s, const std::stop_token& stop);

}  // namespace kf::fleet
