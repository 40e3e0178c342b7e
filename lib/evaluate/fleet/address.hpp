#pragma once

#include <string>
#include <vector>

#include "evaluate/fleet/settings.hpp"

namespace kf::fleet {

/// A fleet's servers, apart from the secrets that let a client in.
struct Address {
  std::vector<std::string> servers;  ///< Each as scheme://host:port.
  bool is_tls = false;
  bool is_loopback = true;
  std::string user, password, token;
  fs::path jwt_file;  ///< A NATS .creds file.

  /// For messages.
  std::string shown() const;
};

/// Reads the URL and the credentials file. Throws bad_input, and never quotes either.
Address read_address(const FleetSettings& settings);

}  // namespace kf::fleet
