#include "llm/budget.hpp"

#include <algorithm>

namespace kf {

std::optional<ModelBudget::Hold> ModelBudget::offer(std::int64_t input_tokens, std::int64_t max_output_tokens,
                                                    const Price& price) const {
  if (calls_left() == 0) return std::nullopt;
  double tokens = used_tokens_ + input_tokens;
  const double input_usd = std::max(price.input, price.cache_write) * input_tokens / 1e6;
  double usd = used_usd_ + input_usd;
  for (const auto& [id, held] : holds_) {
    tokens += held.input_tokens + held.output_tokens;
    usd += held.cost_usd;
  }
  auto room = static_cast<double>(max_output_tokens);
  if (tokens_) room = std::min(room, *tokens_ - tokens);
  if (cost_usd_ && usd > *cost_usd_) return std::nullopt;
  if (cost_usd_ && price.output > 0) room = std::min(room, (*cost_usd_ - usd) * 1e6 / price.output);
  // An answer that is cut short is wasted. So wait for open calls, which give back most of what they hold.
  constexpr std::int64_t shortest_useful_answer = 500;
  const std::int64_t needed =
      holds_.empty() ? std::min(shortest_useful_answer, max_output_tokens) : max_output_tokens;
  if (room < needed) return std::nullopt;
  return Hold{input_tokens, static_cast<std::int64_t>(room), input_usd + (price.output * room / 1e6)};
}

std::optional<std::int64_t> ModelBudget::output_limit(const std::string& id) const {
  return tokens_ || cost_usd_ ? std::optional(holds_.at(id).output_tokens) : std::nullopt;
}

void ModelBudget::charge(const LlmReply& reply) {
  if (reply.outcome != LlmOutcome::failed) ++used_calls_;
  used_tokens_ += reply.usage.input_tokens + reply.usage.output_tokens;
  used_usd_ += reply.usage.cost_usd.value_or(0);
}

double ModelBudget::spent_fraction() const {
  const auto share = [](double used, double limit) { return used < limit ? used / limit : 1; };
  return std::max({calls_ ? share(used_calls_, *calls_) : 0, tokens_ ? share(used_tokens_, *tokens_) : 0,
                   cost_usd_ ? share(used_usd_, *cost_usd_) : 0});
}

std::optional<std::size_t> ModelBudget::calls_left() const {
  if (!calls_) return std::nullopt;
  return *calls_ - std::min(*calls_, used_calls_ + holds_.size());
}

}  // namespace kf
