#include "worker/channel.hpp"

#include <sys/socket.h>

#include <array>

namespace kf {

bool Channel::send(const Json& message) {
  const std::string line = dump(message) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Channel::receive() {
  constexpr std::size_t longest_message = std::size_t{256} << 20;
  std::array<char, 65536> piece{};
  const ssize_t count = ::recv(socket_.get(), piece.data(), piece.size(), 0);
  if (count <= 0) return count < 0 && errno == EINTR;
  pending_.append(piece.data(), static_cast<std::size_t>(count));
  return pending_.size() <= longest_message;
}

std::optional<Json> Channel::next() {
  const std::size_t end = pending_.find('\n');
  if (end == std::string::npos) return std::nullopt;
  Json message = Json::parse(std::string_view(pending_).substr(0, end), nullptr, false);
  pending_.erase(0, end + 1);
  return std::optional<Json>(std::in_place, std::move(message));
}

}  // namespace kf
