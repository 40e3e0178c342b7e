#include "llm/http/address.hpp"

#include "base/text.hpp"

namespace kf {

Address::Address(std::string_view url) {
  const auto take = [&](std::size_t count) {
    const std::string_view part = url.substr(0, count);
    url.remove_prefix(part.size());
    return std::string(part);
  };
  scheme = to_lower(take(url.find("://") + 3));
  host = take(url.find_first_of("/?#"));
  path = take(url.find_first_of("?#"));
  if (url.starts_with('?')) query = take(url.find('#')).substr(1);
  if (const std::size_t at = host.rfind('@'); at != std::string::npos) {
    user = host.substr(0, at);
    host.erase(0, at + 1);
  }
  path.erase(path.find_last_not_of('/') + 1);
}

std::string Address::url() const {
  return scheme + (user.empty() ? "" : user + "@") + host + path + (query.empty() ? "" : "?" + query);
}

bool Address::is_loopback() const {
  const std::string name = to_lower(host.substr(0, host.find(':')));
  const bool is_numeric = name.find_first_not_of("0123456789.") == std::string::npos;
  return name == "localhost" || (is_numeric && name.starts_with("127.")) || host.starts_with("[::1]");
}

}  // namespace kf
