#include "llm/exchange_json.hpp"
#include "llm/http/protocol.hpp"

namespace kf {
namespace {

std::string anthropic_endpoint(const std::string& path) {
  if (path.ends_with("/messages")) return path;
  return path + (path.ends_with("/v1") ? "/messages" : "/v1/messages");
}

std::vector<std::string> anthropic_headers(const std::string& key) {
  std::vector<std::string> headers{"anthropic-version: 2023-06-01"};
  if (!key.empty()) headers.push_back("x-api-key: " + key);
  return headers;
}

Json cached_block(const std::string& text) {
  return Json::array({{{"type", "text"}, {"text", text}, {"cache_control", {{"type", "ephemeral"}}}}});
}

Json anthropic_body(const ModelSpec& spec, const LlmPrompt& prompt, std::optional<std::int64_t> max_tokens,
                    const ChatDialect& /*dialect*/) {
  Json body{{"model", spec.model}, {"max_tokens", max_tokens.value_or(default_max_tokens)}, {"stream", true}};
  if (!prompt.system.empty()) body["system"] = cached_block(prompt.system);
  body["messages"] = messages_to_json(prompt);
  // Writing to the cache costs extra, so only a conversation that has gone on, and may again, is cached.
  if (prompt.messages.size() > 1)
    body["messages"].back()["content"] = cached_block(prompt.messages.back().text);
  if (spec.temperature) body["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) {
    body["thinking"] = {{"type", "adaptive"}};
    body["output_config"] = {{"effort", spec.effort}};
  }
  return body;
}

/// Counts are cumulative, and this protocol's input_tokens leaves out what the cache saw.
void read_anthropic_usage(const Json& json, LlmUsage& usage) {
  std::int64_t fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens;
  update_count(member_of(json, "input_tokens"), fresh);
  update_count(member_of(json, "cache_read_input_tokens"), usage.cache_read_tokens);
  update_count(member_of(json, "cache_creation_input_tokens"), usage.cache_write_tokens);
  update_count(member_of(json, "output_tokens"), usage.output_tokens);
  usage.input_tokens = fresh + usage.cache_read_tokens + usage.cache_write_tokens;
}

void read_anthropic_block(const Json& block, ChatProgress& progress) {
  const std::string type = text_in(member_of(block, "type"));
  if (type == "text" || type == "text_delta") progress.text += text_in(member_of(block, "text"));
}

void read_anthropic_event(const Json& event, ChatProgress& progress) {
  const std::string type = text_in(member_of(event, "type"));
  const Json& message = type == "message_start" ? member_of(event, "message") : event;
  const Json& delta = member_of(event, "delta");
  read_anthropic_usage(member_of(message, "usage"), progress.usage);
  if (const Json& content = member_of(message, "content"); content.is_array()) {
    for (const Json& block : content) read_anthropic_block(block, progress);
  }
  read_anthropic_block(member_of(event, "content_block"), progress);
  read_anthropic_block(delta, progress);
  if (const std::string reason = text_in(member_of(delta.is_null() ? event : delta, "stop_reason"));
      !reason.empty())
    progress.stop_reason = reason;
  if (type == "message_stop") progress.has_ended = true;
}

}  // namespace

const ChatProtocol& anthropic_protocol() {
  static constexpr ChatProtocol protocol{"https://api.anthropic.com", anthropic_endpoint, anthropic_headers,
                                         anthropic_body, read_anthropic_event};
  return protocol;
}

}  // namespace kf
