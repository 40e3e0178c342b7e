#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "llm/model_spec.hpp"

namespace kf {

/// What a response has said so far.
struct ChatProgress {
  std::string text;
  LlmUsage usage;
  std::string stop_reason;  ///< As the server wrote it.
  std::string refusal;
  bool has_ended = false;
};

/// What a server turned out to need, which its refusals reveal.
struct ChatDialect {
  bool uses_max_completion_tokens = false;
  bool omits_stream_options = false;
};

/// One chat API's wire format.
struct ChatProtocol {
  const char* default_url;
  /// The endpoint's path, given that of the user's URL.
  std::string (*endpoint)(const std::string& path);
  std::vector<std::string> (*headers)(const std::string& key);
  Json (*body)(const ModelSpec& spec, const LlmPrompt& prompt, std::optional<std::int64_t> max_tokens,
               const ChatDialect& dialect);
  /// Takes one event of a stream, or the whole body from a server that does not stream.
  void (*read)(const Json& event, ChatProgress& progress);
};

const ChatProtocol& openai_protocol();
const ChatProtocol& anthropic_protocol();

// Servers differ in what they leave out or set to null, so these never fail.

/// Null if `json` is no object or lacks the key.
const Json& member_of(const Json& json, std::string_view key);
/// Empty unless it is a string.
std::string text_in(const Json& json);
/// Leaves `count` as it is unless `json` is a plausible number.
void update_count(const Json& json, std::int64_t& count);

}  // namespace kf
