#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/warnings.hpp"
#include "llm/exchange.hpp"
#include "llm/options.hpp"

namespace kf {

class Archive;

/// Throws what the constructor of Models would for these options, before any work is done.
void check_model_options(const LlmOptions& options);

/// A run's language models: picks one for each question, keeps the budgets, and archives every question
/// before it is sent and every reply before it is returned. Safe to share between threads.
///
/// A search first uses what `recall` gives, completing those that still wait, and then opens new exchanges.
class Models {
 public:
  /// `own` are the host's models, which take part beside those that `options` names. Throws bad_input for a
  /// bad SPEC, and missing for an absent key or program.
  Models(const LlmOptions& options, Archive& archive, Warnings& warnings,
         std::vector<std::shared_ptr<LlmBackend>> own = {});
  ~Models();

  /// What earlier runs asked in this conversation, by number, from the archive and from the folders of
  /// `folder:` and `replay:`. Failures are left out. Those of this run's models count towards its budgets.
  std::vector<Exchange> recall(const std::string& conversation);

  /// Numbers the question, picks a model and reserves budget, without blocking. Empty if a budget is spent or
  /// held by open exchanges, or if no model is left; it may succeed again once an open exchange is complete.
  std::optional<Exchange> open(Question question);

  /// Blocks until the model replies. A `folder:` gives `waiting` after `model-wait`, and can be asked again.
  /// Throws Error(cancelled) on `stop`; a later run then recalls the exchange as waiting.
  Exchange complete(Exchange exchange, const std::stop_token& stop);

  /// Tells the bandit what an answer was worth, from 0 (useless) to 1 (a new best). Recalled answers too.
  void reward(const Exchange& exchange, double worth);

  /// How much is used of the budget that is nearest its end, from 0 to 1; 0 without budgets.
  double spent_fraction() const;
  /// How many more exchanges `model-calls` allows; empty without that budget.
  std::optional<std::size_t> calls_left() const;
  /// Whether a new question could be put to anyone: false in a replay, and once every model has failed.
  bool has_live_model() const;

  /// For the result: calls, tokens and cost in all and by model, and the answer files that are awaited.
  Json summary() const;
  /// Writes this run's exchanges, recalled ones included, as files that `replay:FOLDER` reads.
  void write_exchanges(const fs::path& folder) const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace kf
