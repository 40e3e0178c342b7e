#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kf/llm_backend.hpp"

namespace kf {

struct Question {
  /// Which search asks; see `conversation_name`.
  std::string conversation;
  /// Such as "rewrite", "edit" or "advice"; for people who read the archive.
  std::string purpose;
  LlmPrompt prompt;
  /// All that the asker needs to use the answer in a later run, such as the source that an edit applies to.
  /// UTF-8, and never shown to the model.
  std::string context;
};

/// A question and what came of it. It is known by its conversation and number, never by its prompt, which
/// holds timings and so differs from run to run.
struct Exchange {
  Question question;
  std::int64_t number = 0;  ///< From 1, in the order asked. There may be gaps.
  std::string model;
  LlmReply reply{.outcome = LlmOutcome::waiting};
  double seconds = 0;
  bool is_recalled = false;  ///< An earlier run received the reply.

  /// Such as "softmax-M64-3fa2c1d0-007".
  std::string id() const;
};

/// `label` made fit for a file name, and a short hash of `identity`. Neither may depend on the device, on
/// paths or on timings, so that a search can resume on another machine.
std::string conversation_name(std::string_view label, std::string_view identity);

std::string_view to_string(LlmOutcome outcome);

}  // namespace kf
