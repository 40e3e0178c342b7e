#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace kf {

struct LlmMessage {
  enum class Role : std::uint8_t { user, assistant };
  Role role = Role::user;
  std::string text;
};

struct LlmPrompt {
  /// What stays the same from call to call. Servers cache it.
  std::string system;
  /// The first and the last are the user's.
  std::vector<LlmMessage> messages;
};

struct LlmRequest {
  /// Names the exchange, in every run that resumes it. Fit for a file name.
  std::string id;
  LlmPrompt prompt;
  /// What the run's budget leaves for this answer, if that is limited. The model's own limit still applies.
  std::optional<std::int64_t> max_output_tokens;
};

enum class LlmOutcome : std::uint8_t {
  answered,
  unusable,  ///< The model answered, and was paid, but the answer is empty, cut short or a refusal.
  failed,    ///< No answer came, even after retries.
  waiting    ///< No answer yet; ask again later.
};

struct LlmUsage {
  std::int64_t input_tokens = 0;  ///< Those read from a cache or written to it included.
  std::int64_t cache_read_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  std::int64_t output_tokens = 0;  ///< Reasoning included.
  std::optional<double> cost_usd;
};

struct LlmReply {
  LlmOutcome outcome = LlmOutcome::answered;
  std::string text;    ///< Without the model's reasoning.
  std::string reason;  ///< In plain words, for any outcome but `answered`.
  LlmUsage usage;      ///< Counts left at zero are estimated from the text's length.
  /// Of a failure: asking again cannot help, as with a refused key or an unknown model.
  bool is_permanent = false;
};

/// A language model. `complete` is called from several threads at once.
class LlmBackend {
 public:
  virtual ~LlmBackend() = default;

  /// Such as "openai:gpt-5". It is archived with each exchange, so it must hold no secret.
  virtual std::string name() const = 0;
  /// Blocks until there is a reply. A failure is a reply; only `stop` makes it throw, Error(cancelled).
  virtual LlmReply complete(const LlmRequest& request, const std::stop_token& stop) = 0;
};

}  // namespace kf
