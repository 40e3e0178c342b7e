#pragma once

#include <cstddef>
#include <string_view>

#include "kf/llm_backend.hpp"

namespace kf {

constexpr std::size_t largest_answer = std::size_t{4} << 20;

/// About how many tokens that is. Code takes about three bytes a token, and prose four.
std::int64_t estimate_tokens(std::string_view text);
std::int64_t estimate_tokens(const LlmPrompt& prompt);

/// Makes any model's text UTF-8 without inline reasoning, and an answer with nothing left unusable.
void tidy_answer(LlmReply& reply);

}  // namespace kf
