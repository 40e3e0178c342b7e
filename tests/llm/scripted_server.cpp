#include "llm/scripted_server.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>

#include "base/error.hpp"

namespace kf::test {

ScriptedServer::ScriptedServer(std::vector<Response> responses)
    : responses_(std::move(responses)), listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_.get(), generic, size) != 0 || ::getsockname(listener_.get(), generic, &size) != 0)
    fail_internal("cannot take a loopback port: {}", errno_text());
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  if (responses_.empty()) return;
  ::listen(listener_.get(), 16);
  thread_ = std::jthread([this] {
    while (const Descriptor connection{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      serve(connection);
  });
}

ScriptedServer::~ScriptedServer() {
  ::shutdown(listener_.get(), SHUT_RDWR);
}

std::vector<ScriptedServer::Request> ScriptedServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void ScriptedServer::serve(const Descriptor& connection) {
  std::string received;
  const auto receive = [&] {
    std::array<char, 4096> piece{};
    const ssize_t count = ::recv(connection.get(), piece.data(), piece.size(), 0);
    received.append(piece.data(), std::max<ssize_t>(count, 0));
    return count > 0;
  };
  const auto body = [&] { return received.substr(received.find("\r\n\r\n") + 4); };
  while (received.find("\r\n\r\n") == std::string::npos || !Json::accept(body())) {
    if (!receive()) return;
  }
  std::unique_lock lock(mutex_);
  const Response& response = responses_[std::min(requests_.size(), responses_.size() - 1)];
  requests_.push_back({received.substr(0, received.find("\r\n\r\n") + 2), Json::parse(body())});
  lock.unlock();
  ::send(connection.get(), response.bytes.data(), response.bytes.size(), MSG_NOSIGNAL);
  while (response.stalls && receive()) {
  }
}

ScriptedServer::Response http_response(int status, const std::string& body, const std::string& headers) {
  return {fmt::format("HTTP/1.1 {} Scripted\r\nConnection: close\r\n{}\r\n{}", status, headers, body)};
}

std::string openai_stream(const std::vector<std::string>& pieces, const std::string& stop_reason) {
  const auto chunk = [](const std::string& delta, const Json& reason = nullptr) {
    return fmt::format(
        "data: {{\"choices\":[{{\"index\":0,\"delta\":{},\"finish_reason\":{}}}],\"usage\":null}}\n\n", delta,
        dump(reason));
  };
  std::string stream = ": keep-alive\n\n" + chunk(R"({"role":"assistant","content":null})") +
                       chunk(R"({"reasoning_content":"hmm"})");
  for (const std::string& piece : pieces) stream += chunk(dump({{"content", piece}}));
  if (stop_reason.empty()) return stream;
  return stream + chunk("{}", stop_reason) +
         R"(data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,)"
         R"("prompt_tokens_details":{"cached_tokens":60}}})"
         "\n\ndata: [DONE]\n\n";
}

std::string anthropic_stream(const std::vector<std::string>& pieces, const std::string& stop_reason) {
  const auto event = [](const char* type, const std::string& rest = "") {
    return fmt::format("event: {0}\ndata: {{\"type\":\"{0}\"{1}}}\n\n", type, rest);
  };
  std::string stream =
      event("message_start",
            R"(,"message":{"content":[],"stop_reason":null,"usage":{"input_tokens":30,)"
            R"("cache_read_input_tokens":60,"cache_creation_input_tokens":10,"output_tokens":1}})") +
      event("content_block_start", R"(,"index":0,"content_block":{"type":"thinking","thinking":""})") +
      event("content_block_delta", R"(,"index":0,"delta":{"type":"thinking_delta","thinking":"hmm"})") +
      event("content_block_stop", R"(,"index":0)") + event("ping") +
      event("content_block_start", R"(,"index":1,"content_block":{"type":"text","text":""})");
  for (const std::string& piece : pieces)
    stream += event("content_block_delta",
                    R"(,"index":1,"delta":)" + dump({{"type", "text_delta"}, {"text", piece}}));
  if (stop_reason.empty()) return stream;
  return stream + event("content_block_stop", R"(,"index":1)") +
         event("message_delta",
               R"(,"usage":{"output_tokens":20},"delta":)" + dump({{"stop_reason", stop_reason}})) +
         event("message_stop");
}

}  // namespace kf::test
