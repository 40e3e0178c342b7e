#include "llm/answer_text.hpp"

#include "base/text.hpp"
#include "kf/error.hpp"

namespace kf {
namespace {

void refuse_answer(LlmReply& reply, std::string reason) {
  if (reply.outcome != LlmOutcome::answered) return;
  reply.outcome = LlmOutcome::unusable;
  reply.reason = std::move(reason);
}

/// Reasoning holds drafts in fenced blocks, which must not be taken for the answer. Some chat templates write
/// the opening tag into the prompt, so that only the closing one arrives, on a line of its own.
void drop_reasoning(LlmReply& reply) {
  const bool is_opened = trim(reply.text).starts_with("<think>");
  const std::string_view closing = is_opened ? "</think>" : "\n</think>\n";
  if (const std::size_t end = reply.text.find(closing); end != std::string::npos) {
    reply.text.erase(0, end + closing.size());
  } else if (is_opened) {
    refuse_answer(reply, "the answer was cut short inside the model's reasoning");
  }
}

}  // namespace

std::int64_t estimate_tokens(std::string_view text) {
  return (std::ssize(text) + 2) / 3;
}

std::int64_t estimate_tokens(const LlmPrompt& prompt) {
  std::int64_t tokens = estimate_tokens(prompt.system);
  for (const LlmMessage& message : prompt.messages) tokens += estimate_tokens(message.text);
  return tokens;
}

void tidy_answer(LlmReply& reply) {
  try {
    reply.text = decode_text(reply.text, "the answer");
  } catch (const Error& error) {
    reply.text.clear();
    refuse_answer(reply, error.what());
  }
  drop_reasoning(reply);
  if (trim(reply.text).empty()) refuse_answer(reply, "the answer is empty");
}

}  // namespace kf
