#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "llm/model_spec.hpp"

namespace kf {

/// A run's limits in calls, tokens and money. An open call holds the most that it could use, so parallel
/// calls cannot overdraw them together.
class ModelBudget {
 public:
  explicit ModelBudget(const LlmOptions& options)
      : calls_(options.calls), tokens_(options.tokens), cost_usd_(options.cost_usd) {}

  struct Hold {
    std::int64_t input_tokens = 0;
    std::int64_t output_tokens = 0;
    double cost_usd = 0;
  };

  /// What a call may hold, with a lower limit on its answer near the end; empty if it cannot be afforded now.
  std::optional<Hold> offer(std::int64_t input_tokens, std::int64_t max_output_tokens,
                            const Price& price) const;
  void hold(const std::string& id, const Hold& hold) { holds_[id] = hold; }
  void release(const std::string& id) { holds_.erase(id); }
  /// The limit to send with the call; empty if only calls are counted.
  std::optional<std::int64_t> output_limit(const std::string& id) const;
  /// A failure uses no call, but what its broken streams delivered is paid for.
  void charge(const LlmReply& reply);

  double spent_fraction() const;
  std::optional<std::size_t> calls_left() const;

 private:
  std::optional<std::size_t> calls_;
  std::optional<std::size_t> tokens_;
  std::optional<double> cost_usd_;
  std::size_t used_calls_ = 0;
  double used_tokens_ = 0;
  double used_usd_ = 0;
  std::map<std::string, Hold> holds_;
};

}  // namespace kf
