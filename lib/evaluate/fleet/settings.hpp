#pragma once

#include <string>

#include "base/files.hpp"

namespace kf {

/// How to reach a fleet's NATS server.
struct FleetSettings {
  std::string url;  ///< Empty for no fleet. It may hold a password, so it is never shown or stored.
  fs::path credentials;
  fs::path ca;
  fs::path certificate;
  fs::path key;
  double wait_s = 20;  ///< For how long a run outlasts the loss of the server, or of all its workers.
};

}  // namespace kf
