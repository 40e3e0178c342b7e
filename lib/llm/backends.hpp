#pragma once

#include <memory>

#include "kf/llm_backend.hpp"
#include "llm/exchange_folder.hpp"
#include "llm/model_spec.hpp"

namespace kf {

/// Watches for the answer file. Whoever asks has written the question.
std::unique_ptr<LlmBackend> make_folder_backend(ExchangeFolder folder, double wait_s);
/// Runs the program for each question, with the prompt as its input and the answer as its output.
std::unique_ptr<LlmBackend> make_command_backend(const ModelSpec& spec, double timeout_s);
/// For `openai:` and `anthropic:`. Throws Error(missing) without libcurl.
std::unique_ptr<LlmBackend> make_http_backend(const ModelSpec& spec, double timeout_s);

}  // namespace kf
