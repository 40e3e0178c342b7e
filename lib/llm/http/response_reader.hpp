#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "llm/http/protocol.hpp"

namespace kf {

/// Reads the body of a 2xx response, in pieces of any size: server-sent events, or one JSON document.
class ResponseReader {
 public:
  explicit ResponseReader(const ChatProtocol& protocol) : protocol_(protocol) {}

  /// Returns whether more is wanted.
  bool feed(std::string_view piece);
  /// `broken` is why the transfer ended early, if it did. An answer that had arrived whole still counts.
  LlmReply finish(const std::string& broken = {});

 private:
  enum class Format : std::uint8_t { unknown, events, document };

  bool wants_more() const { return error_.empty() && !progress_.has_ended; }
  void read_lines();
  void read_line(std::string_view line);
  void read_event();

  const ChatProtocol& protocol_;
  Format format_ = Format::unknown;
  std::string unread_;
  std::size_t scanned_ = 0;  ///< So much of `unread_` holds no line end.
  bool follows_return_ = false;
  std::string data_;
  std::string stray_;  ///< The first line that is no part of an event.
  bool has_events_ = false;
  ChatProgress progress_;
  std::string error_;
};

/// The message in an error's body, whichever of the usual shapes it has; else the body itself, on one line.
std::string server_message(std::string_view body);

}  // namespace kf
