#pragma once

#include <string>
#include <string_view>

namespace kf {

/// The parts of a URL that starts with http:// or https://.
struct Address {
  explicit Address(std::string_view url);

  std::string scheme;  ///< With its "://".
  std::string user;    ///< "name:password", without the @.
  std::string host;    ///< With the port.
  std::string path;    ///< Without a slash at its end.
  std::string query;   ///< Without the ?.

  std::string url() const;
  /// For messages: without the parts that may hold a secret.
  std::string shown() const { return scheme + host + path; }
  std::string password() const { return user.substr(user.find(':') + 1); }
  bool is_loopback() const;
};

}  // namespace kf
