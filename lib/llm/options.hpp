#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kf {

/// The options about language models. Each comment starts with the flag.
struct LlmOptions {
  std::vector<std::string> models;           ///< model, repeatable
  std::string url;                           ///< model-url
  std::string price;                         ///< model-price: "INPUT/OUTPUT" in dollars per million tokens
  std::optional<std::size_t> calls;          ///< model-calls
  std::optional<std::size_t> tokens;         ///< model-tokens
  std::optional<double> cost_usd;            ///< model-cost
  std::size_t parallel = 4;                  ///< model-parallel: exchanges open at once
  double wait_s = 3;                         ///< model-wait: for an answer to appear in a folder; may be 0
  double timeout_s = 600;                    ///< model-timeout: the longest silence of a server or a command
  std::vector<std::filesystem::path> notes;  ///< notes, repeatable: the user's documents, files or folders
  std::filesystem::path cutlass;             ///< cutlass: headers to search, read and include
  std::filesystem::path prompts;             ///< prompts: files that replace the built-in ones
  std::size_t rewrite_trials = 12;           ///< rewrite-trials: knob values to try for each rewrite
};

}  // namespace kf
