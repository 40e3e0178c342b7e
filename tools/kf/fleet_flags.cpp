#include "fleet_flags.hpp"

#include <algorithm>

namespace kf::cli {

std::vector<Flag> with_fleet_flags(std::vector<Flag> flags) {
  flags.insert(
      flags.end(),
      {{"fleet", "URL", "The NATS server of a fleet: nats://HOST:4222 or tls://HOST:4222"},
       {"fleet-credentials", "FILE", "Holds USER:PASSWORD or a token, or is a NATS .creds file"},
       {"fleet-ca", "FILE", "The authority that signed the server's certificate (default: the system's)"},
       {"fleet-cert", "FILE", "This machine's certificate, if the server asks for one"},
       {"fleet-key", "FILE", "The key of that certificate"}});
  return flags;
}

std::string without_passwords(std::string text) {
  const std::size_t scheme_end = text.find("://");
  const std::size_t at = text.rfind('@');
  if (scheme_end != std::string::npos && at != std::string::npos && at > scheme_end)
    text.replace(scheme_end + 3, at - scheme_end - 3, at - scheme_end - 3, '*');
  return text;
}

std::vector<std::string> take_command_line(int count, char** words) {
  std::vector<std::string> taken(words, words + count);
  for (int index = 0; index < count; ++index)
    std::ranges::copy(without_passwords(taken[index]), words[index]);
  return taken;
}

}  // namespace kf::cli
