#include "llm/models.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "llm/answer_text.hpp"
#include "llm/bandit.hpp"
#include "llm/budget.hpp"
#include "llm/exchange_log.hpp"
#include "llm/model_report.hpp"
#include "llm/roster.hpp"
#include "llm/secrets.hpp"

namespace kf {

class Models::State {
 public:
  State(const std::vector<ModelSpec>& specs, const LlmOptions& options, Archive& archive,
        Warnings& run_warnings, std::vector<std::shared_ptr<LlmBackend>> own)
      : warnings(run_warnings),
        secrets(specs),
        roster(make_roster(specs, std::move(own), options)),
        log(specs, !roster.empty(), archive, run_warnings),
        budget(options) {}

  std::optional<std::size_t> find_model(const std::string& name) const {
    const auto found = std::ranges::find(roster, name, &RosterEntry::name);
    return found == roster.end() ? std::nullopt : std::optional<std::size_t>(found - roster.begin());
  }

  struct Assignment {
    std::size_t model;
    ModelBudget::Hold hold;
  };

  /// The model that `exchange` names if it can be asked, else the bandit's best that the budget affords.
  std::optional<Assignment> assign(const Exchange& exchange) const {
    std::vector<std::size_t> ranking = bandit.ranking(roster.size());
    if (const auto named = find_model(exchange.model)) ranking.insert(ranking.begin(), *named);
    for (const std::size_t model : ranking) {
      const RosterEntry& entry = roster[model];
      if (!entry.why_retired.empty()) continue;
      const auto hold = budget.offer(estimate_tokens(exchange.question.prompt), entry.max_tokens,
                                     entry.price.value_or(Price()));
      if (hold) return Assignment{model, *hold};
    }
    return std::nullopt;
  }

  void begin(Exchange& exchange, const Assignment& assignment) {
    exchange.model = roster[assignment.model].name;
    if (exchange.model == folder_model_name && log.folder()) log.post(exchange);
    budget.hold(exchange.id(), assignment.hold);
    bandit.note_question(exchange.id(), assignment.model);
    open_models[exchange.id()] = assignment.model;
    exchanges[exchange.id()] = exchange;
  }

  /// Whether a waiting exchange is open, after opening it again if need be.
  bool resume(Exchange& exchange) {
    if (open_models.contains(exchange.id())) return true;
    std::optional<Assignment> assignment = assign(exchange);
    // An answer that someone has already written is taken, whatever is left of the budget.
    const auto folder = find_model(std::string(folder_model_name));
    if (folder && log.folder() && log.folder()->read_answer(exchange.id()))
      assignment = Assignment{*folder, {}};
    if (assignment) begin(exchange, *assignment);
    return assignment.has_value();
  }

  void close(const std::string& id) {
    budget.release(id);
    open_models.erase(id);
  }

  /// Makes a reply fit to be stored and shown, and fills in what the model did not count.
  void finish(LlmReply& reply, const LlmPrompt& prompt, const RosterEntry& entry) const {
    constexpr std::size_t longest_reason = 600;
    LlmUsage& usage = reply.usage;
    if (reply.outcome != LlmOutcome::failed) {
      if (usage.input_tokens <= 0) usage.input_tokens = estimate_tokens(prompt);
      if (usage.output_tokens <= 0) usage.output_tokens = estimate_tokens(reply.text);
    }
    if (!usage.cost_usd && entry.price) usage.cost_usd = entry.price->cost_usd(usage);
    tidy_answer(reply);
    secrets.hide_in_text(reply.text);
    // Hidden before it is cut, or the start of a key could remain.
    secrets.hide_in_message(reply.reason);
    reply.reason = abbreviate(reply.reason, longest_reason);
  }

  void record(const Exchange& exchange, RosterEntry& entry, Clock::time_point asked) {
    log.update(exchange);
    close(exchange.id());
    budget.charge(exchange.reply);
    exchanges[exchange.id()] = exchange;
    entry.note_reply(exchange.reply, asked);
    if (!entry.why_retired.empty())
      warnings.add(fmt::format("gave up on {}: {}", entry.name, entry.why_retired));
    if (exchange.reply.outcome != LlmOutcome::answered && !exchange.reply.is_permanent)
      warnings.add(fmt::format("{}: {}", entry.name, exchange.reply.reason));
  }

  mutable std::mutex mutex;
  Warnings& warnings;
  const Secrets secrets;
  std::vector<RosterEntry> roster;
  ExchangeLog log;
  ModelBudget budget;
  Bandit bandit;
  std::map<std::string, Exchange> exchanges;       ///< Of this run, by id.
  std::map<std::string, std::size_t> open_models;  ///< Who is to answer each open exchange.
};

void check_model_options(const LlmOptions& options) {
  read_model_specs(options);
}

Models::Models(const LlmOptions& options, Archive& archive, Warnings& warnings,
               std::vector<std::shared_ptr<LlmBackend>> own)
    : state_(std::make_unique<State>(read_model_specs(options), options, archive, warnings, std::move(own))) {
}

Models::~Models() = default;

std::vector<Exchange> Models::recall(const std::string& conversation) {
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  std::vector<Exchange> found = state.log.load(conversation);
  // What is already spent is counted first, so that only what the budget still allows is asked again.
  for (Exchange& exchange : found) {
    if (exchange.reply.outcome == LlmOutcome::waiting) continue;
    exchange.is_recalled = true;
    const bool is_failure = exchange.reply.outcome == LlmOutcome::failed;
    if (state.exchanges.contains(exchange.id())) continue;
    if (!is_failure) state.exchanges[exchange.id()] = exchange;
    if (const auto model = state.find_model(exchange.model)) {
      state.budget.charge(exchange.reply);
      if (!is_failure) state.bandit.note_question(exchange.id(), *model);
    }
  }
  std::vector<Exchange> usable;
  for (Exchange& exchange : found) {
    const LlmOutcome outcome = exchange.reply.outcome;
    if (outcome == LlmOutcome::waiting ? state.resume(exchange) : outcome != LlmOutcome::failed)
      usable.push_back(std::move(exchange));
  }
  return usable;
}

std::optional<Exchange> Models::open(Question question) {
  State& state = *state_;
  state.secrets.hide_in_text(question.context);
  state.secrets.hide_in_text(question.prompt.system);
  for (LlmMessage& message : question.prompt.messages) state.secrets.hide_in_text(message.text);
  Exchange exchange{std::move(question)};

  const std::scoped_lock lock(state.mutex);
  const std::optional<State::Assignment> assignment = state.assign(exchange);
  if (!assignment) return std::nullopt;
  exchange.model = state.roster[assignment->model].name;
  state.log.add(exchange);
  state.begin(exchange, *assignment);
  return exchange;
}

Exchange Models::complete(Exchange exchange, const std::stop_token& stop) {
  if (exchange.reply.outcome != LlmOutcome::waiting) return exchange;
  State& state = *state_;
  const std::string id = exchange.id();
  std::unique_lock lock(state.mutex);
  if (!state.resume(exchange)) {
    exchange.reply = {.outcome = LlmOutcome::failed,
                      .reason = "no model or budget is left for this question"};
    return exchange;
  }
  RosterEntry& entry = state.roster[state.open_models.at(id)];
  exchange.model = entry.name;
  const LlmRequest request{id, exchange.question.prompt, state.budget.output_limit(id)};
  lock.unlock();

  const Clock::time_point asked = Clock::now();
  try {
    exchange.reply = entry.backend->complete(request, stop);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) {
      lock.lock();
      // A question in a folder stays there to be answered, and so keeps its share of the budget.
      if (entry.name != folder_model_name) state.close(id);
      throw;
    }
    exchange.reply = {.outcome = LlmOutcome::failed, .reason = error.what()};
  }
  exchange.seconds += seconds_since(asked);
  if (exchange.reply.outcome == LlmOutcome::waiting) return exchange;
  state.finish(exchange.reply, request.prompt, entry);
  lock.lock();
  state.record(exchange, entry, asked);
  return exchange;
}

void Models::reward(const Exchange& exchange, double worth) {
  const std::scoped_lock lock(state_->mutex);
  state_->bandit.reward(exchange.id(), worth);
}

double Models::spent_fraction() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->budget.spent_fraction();
}

std::optional<std::size_t> Models::calls_left() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->budget.calls_left();
}

bool Models::has_live_model() const {
  const std::scoped_lock lock(state_->mutex);
  return std::ranges::any_of(state_->roster,
                             [](const RosterEntry& entry) { return entry.why_retired.empty(); });
}

Json Models::summary() const {
  const std::scoped_lock lock(state_->mutex);
  std::map<std::string, std::string> retired;
  for (const RosterEntry& entry : state_->roster) {
    if (!entry.why_retired.empty()) retired[entry.name] = entry.why_retired;
  }
  return summarize_exchanges(state_->exchanges, retired, state_->log.folder());
}

void Models::write_exchanges(const fs::path& folder) const {
  const std::scoped_lock lock(state_->mutex);
  const ExchangeFolder files(folder);
  for (const auto& [id, exchange] : state_->exchanges) {
    if (exchange.reply.outcome == LlmOutcome::waiting) continue;
    files.write_question(exchange);
    if (exchange.reply.outcome != LlmOutcome::failed) files.write_answer(exchange);
  }
}

}  // namespace kf
