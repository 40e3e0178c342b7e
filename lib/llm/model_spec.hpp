#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "kf/llm_backend.hpp"
#include "llm/options.hpp"

namespace kf {

/// In dollars per million tokens.
struct Price {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;

  double cost_usd(const LlmUsage& usage) const;
};

/// Without its path, since a folder may move between runs.
constexpr std::string_view folder_model_name = "folder";
/// Anthropic wants a limit in every request, and a budget needs one to reserve.
constexpr std::int64_t default_max_tokens = 16384;

/// One --model, with the run's defaults filled in.
struct ModelSpec {
  enum class Kind : std::uint8_t { openai, anthropic, command, folder, replay };

  Kind kind = Kind::openai;
  std::string name;  ///< As archived: without settings, addresses or keys.
  std::optional<Price> price;
  fs::path path;                     ///< Of folder and replay.
  std::vector<std::string> command;  ///< Of command.

  // Of openai and anthropic.
  std::string model;
  std::string url;  ///< Empty for the provider's own.
  std::string key_variable;
  std::optional<std::int64_t> max_tokens;
  std::optional<double> temperature;
  std::string effort;
  std::int64_t retries = 3;

  bool is_http() const { return kind == Kind::openai || kind == Kind::anthropic; }
};

/// Reads "KIND:VALUE", and for the HTTP kinds ",setting=value" after it. Throws bad_input.
ModelSpec parse_model_spec(std::string_view text, const LlmOptions& defaults);
/// Reads "INPUT/OUTPUT" or "INPUT/OUTPUT/CACHED". Throws bad_input.
Price parse_price(std::string_view text, ModelSpec::Kind kind);

/// Every --model, checked against this machine too: throws missing for an absent key or program.
std::vector<ModelSpec> read_model_specs(const LlmOptions& options);

/// The value of the key's variable; empty if that is not set.
std::string api_key(const ModelSpec& spec);

}  // namespace kf
