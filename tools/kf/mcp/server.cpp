#include "mcp/server.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "text.hpp"

namespace kf::cli {
namespace {

/// These begin with `initialize`. The stateless one names itself in every request instead.
constexpr std::array handshake_versions{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};
constexpr const char* stateless_version = "2026-07-28";
constexpr const char* version_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::size_t longest_message = std::size_t{32} << 20;

struct RpcError {
  enum Code : std::int16_t {
    unreadable = -32700,
    invalid_request = -32600,
    unknown_method = -32601,
    invalid_params = -32602,
    unsupported_version = -32022
  };
  Code code;
  std::string message;
  Json data{};
};

struct Request {
  Json id;  ///< Null in a notification.
  std::string method;
  Json params;
  Json meta;
};

/// Empty at the end of the input. Of a line that is too long, only the start is kept.
std::optional<std::string> read_message_line() {
  std::string line;
  for (int letter = 0; (letter = std::getchar()) != '\n';) {
    if (letter == EOF) return line.empty() ? std::nullopt : std::optional(line);
    if (line.size() <= longest_message) line += static_cast<char>(letter);
  }
  return line;
}

Json parse_message(const std::string& line) {
  if (line.size() > longest_message) throw RpcError{RpcError::invalid_request, "the message is too long"};
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > 32) throw RpcError{RpcError::invalid_request, "the message is nested too deeply"};
    return true;
  };
  Json message = Json::parse(line, limit_depth, false);
  if (message.is_discarded()) throw RpcError{RpcError::unreadable, "the message is not JSON"};
  if (!message.is_object())
    throw RpcError{RpcError::invalid_request, "expected one JSON object on each line"};
  return message;
}

Json object_in(const Json& parent, const char* key) {
  const Json member = parent.value(key, Json());
  if (!member.is_null() && !member.is_object())
    throw RpcError{RpcError::invalid_params, fmt::format("{} must be an object", key)};
  return member.is_null() ? Json::object() : member;
}

bool has_client_gone() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, 0) > 0;
}

/// Reads on the caller's thread, so that pings and cancellations are heard during a call. Calls run one at a
/// time on another, since each wants the device to itself.
class McpServer {
 public:
  explicit McpServer(const Toolbox& tools) : tools_(tools) {}

  void run() {
    // At the end of the input its destructor asks it to stop, which it does once the queue is empty.
    const std::jthread runner([this](const std::stop_token& stop) { run_calls(stop); });
    while (const std::optional<std::string> line = read_message_line()) {
      if (line->find_first_not_of(" \t\r") != std::string::npos) take(*line);
    }
  }

 private:
  void send(Json message) {
    message["jsonrpc"] = "2.0";
    const std::string line = json_text(message) + "\n";
    std::fwrite(line.data(), 1, line.size(), stdout);  // One call, which holds the stream's lock.
    std::fflush(stdout);
  }

  void answer(const Request& request, Json result) {
    if (request.meta.contains(version_key)) {
      result["resultType"] = "complete";
      result["_meta"] = {{"io.modelcontextprotocol/serverInfo", identity()}};
      if (request.method != "tools/call") result.update({{"ttlMs", 0}, {"cacheScope", "private"}});
    }
    send({{"id", request.id}, {"result", std::move(result)}});
  }

  static Json identity() { return {{"name", "kf"}, {"version", kf_version()}}; }

  void take(const std::string& line) {
    Request request;
    bool is_notification = false;
    try {
      const Json message = parse_message(line);
      if (message.contains("result") || message.contains("error")) return;
      const Json id = message.value("id", Json());
      if (id.is_string() || id.is_number()) request.id = id;
      if (!message.value("method", Json()).is_string() || (message.contains("id") && request.id.is_null()))
        throw RpcError{RpcError::invalid_request,
                       "a request needs a method, and an id that is text or a number"};
      is_notification = request.id.is_null();
      request.method = text_of(message["method"]);
      request.params = object_in(message, "params");
      request.meta = object_in(request.params, "_meta");
      if (!is_notification) dispatch(request);
      if (is_notification && request.method == "notifications/cancelled")
        cancel(request.params.value("requestId", Json()));
    } catch (const RpcError& error) {
      Json body{{"code", static_cast<int>(error.code)}, {"message", error.message}};
      if (!error.data.is_null()) body["data"] = error.data;
      if (!is_notification) send({{"id", request.id}, {"error", body}});
    }
  }

  void dispatch(const Request& request) {
    const Json versions = Json::array({stateless_version});
    if (const std::string asked = text_of(request.meta.value(version_key, Json(stateless_version)));
        asked != stateless_version)
      throw RpcError{RpcError::unsupported_version,
                     "unsupported protocol version",
                     {{"supported", versions}, {"requested", asked}}};
    Json greeting{{"capabilities", {{"tools", Json::object()}}}, {"instructions", Toolbox::instructions()}};
    if (request.method == "initialize") {
      const std::string asked = text_of(request.params.value("protocolVersion", Json()));
      greeting["protocolVersion"] =
          std::ranges::count(handshake_versions, asked) > 0 ? asked : handshake_versions.back();
      greeting["serverInfo"] = identity();
      answer(request, greeting);
    } else if (request.method == "server/discover") {
      greeting["supportedVersions"] = versions;
      answer(request, greeting);
    } else if (request.method == "ping") {
      answer(request, Json::object());
    } else if (request.method == "tools/list") {
      answer(request, {{"tools", tools_.list()}});
    } else if (request.method == "tools/call") {
      enqueue(request);
    } else {
      throw RpcError{RpcError::unknown_method, "unknown method " + request.method};
    }
  }

  void enqueue(Request request) {
    if (const Json name = request.params.value("name", Json()); !tools_.has(name))
      throw RpcError{
          RpcError::invalid_params,
          fmt::format("unknown tool {}; there are check, time, profile and tune", json_text(name))};
    request.params["arguments"] = object_in(request.params, "arguments");
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(request));
    queued_.notify_one();
  }

  void cancel(const Json& id) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(queue_, [&](const Request& request) { return request.id == id; });
    if (running_ && running_->id == id) is_cancelled_ = true;
  }

  void run_calls(const std::stop_token& stop) {
    const kf_callbacks callbacks{
        .struct_size = sizeof(kf_callbacks), .user_data = this, .progress = on_progress};
    std::unique_lock lock(mutex_);
    while (queued_.wait(lock, stop, [&] { return !queue_.empty(); }) && !has_client_gone()) {
      running_ = std::move(queue_.front());
      queue_.pop_front();
      is_cancelled_ = false;
      reported_s_ = 0;
      lock.unlock();
      Json result = tools_.run(text_of(running_->params["name"]), running_->params["arguments"], callbacks);
      lock.lock();
      if (!is_cancelled_) answer(*running_, std::move(result));
      running_.reset();
    }
  }

  static std::int32_t on_progress(void* server, const char* progress_json) {
    auto& self = *static_cast<McpServer*>(server);
    std::unique_lock lock(self.mutex_);
    if (self.is_cancelled_ || has_client_gone()) {
      lock.unlock();
      self.tools_.abandon();
      return 1;
    }
    const Json progress = Json::parse(progress_json);
    const double elapsed_s = progress.value("elapsed_s", 0.0);
    const Json token = self.running_->meta.value("progressToken", Json());
    if (token.is_null() || elapsed_s <= self.reported_s_ + (self.reported_s_ > 0 ? 1 : 0)) return 0;
    self.reported_s_ = elapsed_s;
    self.send(
        {{"method", "notifications/progress"},
         {"params",
          {{"progressToken", token}, {"progress", elapsed_s}, {"message", progress.value("phase", "")}}}});
    return 0;
  }

  const Toolbox& tools_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Request> queue_;
  std::optional<Request> running_;
  bool is_cancelled_ = false;
  double reported_s_ = 0;
};

}  // namespace

void serve_mcp(const Toolbox& tools) {
  // A client that has gone ends the running call, which then removes its files.
  std::signal(SIGPIPE, SIG_IGN);
  McpServer(tools).run();
}

}  // namespace kf::cli
