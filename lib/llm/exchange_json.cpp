#include "llm/exchange_json.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "task/reading/json_field.hpp"

namespace kf {
namespace {

constexpr std::int64_t exchange_format = 1;

/// Bounded, so that sums of them cannot overflow.
std::int64_t read_count(const JsonField& field) {
  const std::int64_t count = field.integer();
  if (count < 0 || count > 1'000'000'000'000) field.fail("this count is out of range");
  return count;
}

LlmUsage read_usage(const JsonField& field) {
  LlmUsage usage{read_count(field.at("input_tokens")), read_count(field.at("cache_read_tokens")),
                 read_count(field.at("cache_write_tokens")), read_count(field.at("output_tokens"))};
  if (const auto cost = field.find("cost_usd")) usage.cost_usd = std::max(cost->number(), 0.0);
  return usage;
}

LlmPrompt read_prompt(const JsonField& field) {
  LlmPrompt prompt{field.at("system").text()};
  for (const JsonField& message : field.items_at("messages")) {
    prompt.messages.push_back(
        {static_cast<LlmMessage::Role>(message.at("role").choice({"user", "assistant"})),
         message.at("content").text()});
  }
  return prompt;
}

}  // namespace

Json messages_to_json(const LlmPrompt& prompt) {
  Json messages = Json::array();
  for (const LlmMessage& message : prompt.messages) {
    messages.push_back(
        {{"role", message.role == LlmMessage::Role::user ? "user" : "assistant"}, {"content", message.text}});
  }
  return messages;
}

Json exchange_to_json(const Exchange& exchange) {
  const Question& question = exchange.question;
  const LlmUsage& usage = exchange.reply.usage;
  return {{"format", exchange_format},
          {"conversation", question.conversation},
          {"number", exchange.number},
          {"purpose", question.purpose},
          {"model", exchange.model},
          {"outcome", to_string(exchange.reply.outcome)},
          {"reason", exchange.reply.reason},
          {"seconds", exchange.seconds},
          {"usage",
           {{"input_tokens", usage.input_tokens},
            {"cache_read_tokens", usage.cache_read_tokens},
            {"cache_write_tokens", usage.cache_write_tokens},
            {"output_tokens", usage.output_tokens},
            {"cost_usd", usage.cost_usd}}},
          {"context", question.context},
          {"prompt", {{"system", question.prompt.system}, {"messages", messages_to_json(question.prompt)}}}};
}

Exchange parse_exchange(std::string_view json, const std::string& origin) {
  const Json parsed = parse_user_json(json, origin);
  const JsonField root(parsed, origin);
  if (const JsonField format = root.at("format"); format.integer() != exchange_format)
    format.fail(fmt::format("this kf reads format {}; upgrade kf", exchange_format));
  Exchange exchange{{root.at("conversation").text(), root.at("purpose").text(),
                     read_prompt(root.at("prompt")), root.at("context").text()},
                    read_count(root.at("number")),
                    root.at("model").text()};
  exchange.reply.outcome =
      static_cast<LlmOutcome>(root.at("outcome").choice({outcome_names.begin(), outcome_names.end()}));
  exchange.reply.reason = root.at("reason").text();
  exchange.reply.usage = read_usage(root.at("usage"));
  exchange.seconds = root.at("seconds").number();
  return exchange;
}

std::string prompt_as_text(const LlmPrompt& prompt) {
  std::string text = prompt.system;
  for (const LlmMessage& message : prompt.messages) {
    if (!text.empty()) text += text.ends_with('\n') ? "\n" : "\n\n";
    if (&message != &prompt.messages.front())
      text +=
          message.role == LlmMessage::Role::user ? "# The reply to that\n\n" : "# Your earlier answer\n\n";
    text += message.text;
  }
  return text.ends_with('\n') ? text : text + "\n";
}

}  // namespace kf
