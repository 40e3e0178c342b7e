#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/descriptor.hpp"
#include "base/json.hpp"

namespace kf::test {

/// An HTTP server on a loopback port that gives each connection the next of its responses, and then the last
/// again.
class ScriptedServer {
 public:
  struct Response {
    std::string bytes;    ///< Sent as they are, status line and all.
    bool stalls = false;  ///< The connection then stays open until the client closes it.
  };
  struct Request {
    std::string head;
    Json body;
  };

  /// With no responses it holds the port but refuses connections.
  explicit ScriptedServer(std::vector<Response> responses);
  ~ScriptedServer();
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;

  const std::string& url() const { return url_; }
  std::vector<Request> requests() const;

 private:
  void serve(const Descriptor& connection);

  std::vector<Response> responses_;
  Descriptor listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::jthread thread_;
};

/// `headers` end with CRLF.
ScriptedServer::Response http_response(int status, const std::string& body, const std::string& headers = "");

/// A stream as each protocol's servers write it, with reasoning, keep-alives and usage: 100 tokens of input,
/// 60 of them from the cache, and 20 of output. An empty `stop_reason` breaks it off after the text.
std::string openai_stream(const std::vector<std::string>& pieces, const std::string& stop_reason = "stop");
std::string anthropic_stream(const std::vector<std::string>& pieces,
                             const std::string& stop_reason = "end_turn");

}  // namespace kf::test
