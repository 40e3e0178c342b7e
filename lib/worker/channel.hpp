#pragma once

#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "base/json.hpp"

namespace kf {

/// JSON messages, one to a line, over a socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }
  /// False if the other side is gone. Never raises SIGPIPE.
  bool send(const Json& message);
  /// Reads once, waiting if nothing has arrived. False if the other side is gone.
  bool receive();
  /// The next whole message among those received. One that is not JSON comes as a discarded value.
  std::optional<Json> next();

 private:
  Descriptor socket_;
  std::string pending_;
};

}  // namespace kf
