#include "base/hash.hpp"
#include "llm/exchange_json.hpp"
#include "llm/http/address.hpp"
#include "llm/http/protocol.hpp"

namespace kf {
namespace {

std::string openai_endpoint(const std::string& path) {
  if (path.ends_with("/chat/completions")) return path;
  return (path.empty() ? "/v1" : path) + "/chat/completions";
}

std::vector<std::string> openai_headers(const std::string& key) {
  if (key.empty()) return {};
  return {"Authorization: Bearer " + key};
}

Json openai_body(const ModelSpec& spec, const LlmPrompt& prompt, std::optional<std::int64_t> max_tokens,
                 const ChatDialect& dialect) {
  const bool is_openai_itself = spec.url.empty() || Address(spec.url).host == "api.openai.com";
  Json messages = messages_to_json(prompt);
  if (!prompt.system.empty())
    messages.insert(messages.begin(), Json{{"role", "system"}, {"content", prompt.system}});
  Json body{{"model", spec.model}, {"messages", std::move(messages)}, {"stream", true}};
  if (!dialect.omits_stream_options) body["stream_options"] = {{"include_usage", true}};
  // OpenAI's reasoning models refuse the old name, and Ollama silently ignores the new one.
  if (max_tokens)
    body[is_openai_itself || dialect.uses_max_completion_tokens ? "max_completion_tokens" : "max_tokens"] =
        *max_tokens;
  if (spec.temperature) body["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) body["reasoning_effort"] = spec.effort;
  // Other servers cache by prefix alone, and some refuse keys that they do not know.
  if (is_openai_itself) body["prompt_cache_key"] = "kf-" + sha256(prompt.system).substr(0, 16);
  return body;
}

void read_openai_usage(const Json& json, LlmUsage& usage) {
  update_count(member_of(json, "prompt_tokens"), usage.input_tokens);
  update_count(member_of(json, "completion_tokens"), usage.output_tokens);
  const Json& details = member_of(json, "prompt_tokens_details");
  update_count(member_of(details, "cached_tokens"), usage.cache_read_tokens);
  update_count(member_of(details, "cache_write_tokens"), usage.cache_write_tokens);
  if (const Json& cost = member_of(json, "cost"); cost.is_number() && cost.get<double>() >= 0)
    usage.cost_usd = cost.get<double>();
}

void read_openai_event(const Json& event, ChatProgress& progress) {
  read_openai_usage(member_of(event, "usage"), progress.usage);
  const Json& choices = member_of(event, "choices");
  if (!choices.is_array() || choices.empty()) return;
  const Json& choice = choices.front();
  const Json& message = member_of(choice, member_of(choice, "delta").is_object() ? "delta" : "message");
  const Json& content = member_of(message, "content");
  progress.text += text_in(content);
  if (content.is_array()) {
    for (const Json& part : content) {
      if (member_of(part, "type") == "text") progress.text += text_in(member_of(part, "text"));
    }
  }
  progress.refusal += text_in(member_of(message, "refusal"));
  if (const std::string reason = text_in(member_of(choice, "finish_reason")); !reason.empty())
    progress.stop_reason = reason;
}

}  // namespace

const ChatProtocol& openai_protocol() {
  static constexpr ChatProtocol protocol{"https://api.openai.com/v1", openai_endpoint, openai_headers,
                                         openai_body, read_openai_event};
  return protocol;
}

}  // namespace kf
