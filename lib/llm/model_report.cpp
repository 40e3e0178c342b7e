#include "llm/model_report.hpp"

#include "llm/model_spec.hpp"

namespace kf {
namespace {

class Tally {
 public:
  void add(const Exchange& exchange) {
    const LlmReply& reply = exchange.reply;
    if (reply.outcome == LlmOutcome::waiting) return;
    ++(reply.outcome == LlmOutcome::failed ? failed_ : calls_);
    if (reply.outcome == LlmOutcome::unusable) ++unusable_;
    if (exchange.is_recalled) ++recalled_;
    usage_.input_tokens += reply.usage.input_tokens;
    usage_.cache_read_tokens += reply.usage.cache_read_tokens;
    usage_.output_tokens += reply.usage.output_tokens;
    if (reply.usage.cost_usd) usage_.cost_usd = usage_.cost_usd.value_or(0) + *reply.usage.cost_usd;
    seconds_ += exchange.seconds;
  }

  Json json() const {
    return {{"calls", calls_},
            {"recalled", recalled_},
            {"unusable", unusable_},
            {"failed", failed_},
            {"input_tokens", usage_.input_tokens},
            {"cache_read_tokens", usage_.cache_read_tokens},
            {"output_tokens", usage_.output_tokens},
            {"cost_usd", usage_.cost_usd},
            {"seconds", seconds_}};
  }

 private:
  std::size_t calls_ = 0;
  std::size_t recalled_ = 0;
  std::size_t unusable_ = 0;
  std::size_t failed_ = 0;
  LlmUsage usage_;
  double seconds_ = 0;
};

}  // namespace

Json summarize_exchanges(const std::map<std::string, Exchange>& exchanges,
                         const std::map<std::string, std::string>& retired,
                         const std::optional<ExchangeFolder>& folder) {
  Tally total;
  std::map<std::string, Tally> by_model;
  Json waiting = Json::array();
  for (const auto& [id, exchange] : exchanges) {
    total.add(exchange);
    by_model[exchange.model].add(exchange);
    if (folder && exchange.model == folder_model_name && exchange.reply.outcome == LlmOutcome::waiting)
      waiting.push_back(
          {{"prompt", folder->prompt_file(id).string()}, {"answer", folder->answer_file(id).string()}});
  }
  Json summary = total.json();
  summary["by_model"] = Json::object();
  for (const auto& [name, tally] : by_model) {
    summary["by_model"][name] = tally.json();
    if (retired.contains(name)) summary["by_model"][name]["given_up"] = retired.at(name);
  }
  summary["waiting"] = std::move(waiting);
  return summary;
}

}  // namespace kf
