#pragma once

#include <array>
#include <string_view>

#include "base/json.hpp"
#include "llm/exchange.hpp"

namespace kf {

constexpr std::array<std::string_view, 4> outcome_names{"answered", "unusable", "failed", "waiting"};

/// As both chat protocols write them: [{"role": "user", "content": "..."}].
Json messages_to_json(const LlmPrompt& prompt);

/// All but the answer's text, which the archive and the folder each keep where people can read it.
Json exchange_to_json(const Exchange& exchange);
/// Throws bad_input with `origin` and the cause.
Exchange parse_exchange(std::string_view json, const std::string& origin);

/// The prompt as one text, for a person or a program.
std::string prompt_as_text(const LlmPrompt& prompt);

}  // namespace kf
