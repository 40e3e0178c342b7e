#pragma once

#include <memory>

#include "base/warnings.hpp"
#include "evaluate/fleet/census.hpp"
#include "evaluate/fleet/settings.hpp"

namespace kf::fleet {

/// Runs jobs on the machines of a fleet. Its devices are kinds of card, and a job runs on any one of them.
///
/// A job outlasts the loss of its worker, and for `FleetSettings::wait_s` that of the server or of every
/// worker; after that, `execute` throws Error(missing). One that ends worker after worker is given up with a
/// TransientRejection. Neither is ever archived.
class Client : public Evaluator {
 public:
  /// As it was at the start.
  virtual const Census& census() const = 0;
  /// The servers, without any secret.
  virtual const std::string& address() const = 0;
};

/// Throws Error(missing) within seconds if the server cannot be used. `most_jobs` caps the parallelism.
std::unique_ptr<Client> connect_client(const FleetSettings& settings, std::size_t most_jobs,
                                       Warnings& warnings);

}  // namespace kf::fleet
