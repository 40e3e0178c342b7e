#include "engine/rewriting/evolution.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "engine/rewriting/narrowing.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

constexpr std::size_t most_unusable_in_a_row = 20;
/// The kernels at hand, and in the end the best rewrites, get this many times a new rewrite's trials.
constexpr std::size_t thorough_tuning = 3;
/// Knobs seldom make up for more than this.
constexpr double hopeless_lag = 1.15;

}  // namespace

Evolution::Evolution(Session& session, ShapeSearch& search, Models& models, RewriteSetting setting)
    : session_(session),
      search_(search),
      models_(models),
      dialogue_(std::move(setting), find_rewrite_strategy(session.options().strategy),
                session.options().seed),
      recalled_(models.recall(dialogue_.conversation())),
      trials_per_rewrite_(session.options().llm.rewrite_trials) {}

void Evolution::run(const SearchBudget& budget, double model_share, const std::vector<CarriedKernel>& carried,
                    const std::function<void()>& on_change) {
  budget_ = budget;
  model_share_ = model_share;
  tune_kernels_at_hand(on_change);
  if (budget.trials)
    trials_per_rewrite_ = std::min(trials_per_rewrite_, std::max<std::size_t>(*budget.trials / 8, 2));
  add_seeds(carried);
  session_.progress["phase"] = "rewrite";
  search_.run(budget, on_change, this);
  if (is_waiting()) return;
  warn_of_short_time();
  for (const auto& [rewrite, evidence] : evidence_) limit_further_tuning(*rewrite);
  session_.progress["phase"] = "search";
  search_.run(budget, on_change);
}

void Evolution::warn_of_short_time() const {
  const auto is_judged = [](const Rewrite& each) {
    return each.is_answer() && each.standing != Standing::pending;
  };
  if (Clock::now() >= budget_.deadline && std::ranges::none_of(lineage().all(), is_judged))
    session_.lab().warnings.add(
        "the time ran out before any answer of the model was judged; give a longer --time");
}

/// The model starts from a tuned kernel, so that no answer is spent on what a knob can do.
void Evolution::tune_kernels_at_hand(const std::function<void()>& on_change) {
  constexpr double share = 0.25;
  SearchBudget first{.trials = thorough_tuning * trials_per_rewrite_ * search_.arms().size()};
  if (budget_.trials) {
    first.trials = std::min(*first.trials, 1 + *budget_.trials / 4);
  } else {
    search_.resume(std::nullopt);
  }
  if (budget_.deadline != Clock::time_point::max())
    first.deadline = after_seconds(share * seconds_until(budget_.deadline));
  search_.run(first, on_change);
  if (budget_.is_limited()) return;
  for (const auto& arm : search_.arms()) arm->limit_to(0);
}

void Evolution::add_seeds(const std::vector<CarriedKernel>& carried) {
  const auto add_tuned = [&](const std::string& name, Arm& arm) {
    if (Rewrite* seed = dialogue_.add_seed(name, arm.candidate().source().text)) {
      evidence_[seed].arm = &arm;
      auditions_.emplace_back(session_, search_, arm, *seed, 0);
    }
  };
  if (session_.starting_kernel()) add_tuned("start", *search_.arms().front());
  // A template lacks the starting kernel's EVOLVE blocks.
  if (const Entry* best = search_.fastest(); best != nullptr && !dialogue_.has_blocks())
    add_tuned(best->arm->name(), *best->arm);
  for (const CarriedKernel& kernel : carried) {
    if (Rewrite* seed = dialogue_.add_seed(kernel.name, kernel.source.text)) parse(*seed, kernel.source);
  }
}

void Evolution::take_recalled(const std::stop_token& stop) {
  std::vector<Rewrite*> entered;
  for (Exchange& exchange : std::exchange(recalled_, {})) {
    Rewrite& rewrite = dialogue_.enter(exchange);
    if (std::ranges::find(entered, &rewrite) == entered.end()) entered.push_back(&rewrite);
    evidence_[&rewrite].exchange = std::move(exchange);
  }
  for (Rewrite* rewrite : entered) {
    const Exchange exchange = evidence_[rewrite].exchange.value();
    if (exchange.reply.outcome == LlmOutcome::waiting) {
      call(*rewrite, exchange, stop);
    } else {
      take_reply(*rewrite, exchange, stop);
    }
  }
}

void Evolution::call(Rewrite& rewrite, Exchange exchange, const std::stop_token& stop) {
  evidence_[&rewrite].exchange = exchange;
  calls_.push_back({&rewrite, session_.host().start([this, asked = std::move(exchange), stop] {
                      return models_.complete(asked, stop);
                    })});
}

void Evolution::collect_replies(const std::stop_token& stop) {
  for (auto each = calls_.begin(); each != calls_.end();) {
    if (!each->work.is_done()) {
      ++each;
      continue;
    }
    Call done = std::move(*each);
    each = calls_.erase(each);
    try {
      take_reply(*done.rewrite, done.work.result.get(), stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::cancelled) throw;
    }
  }
}

void Evolution::take_reply(Rewrite& rewrite, Exchange exchange, const std::stop_token& stop) {
  if (exchange.reply.outcome == LlmOutcome::waiting) {
    waiting_.push_back(&rewrite);
    return;
  }
  has_news_ = true;
  Dialogue::Reading reading = dialogue_.read(rewrite, exchange);
  if (!exchange.is_recalled)
    unusable_in_a_row_ = rewrite.standing == Standing::unusable ? unusable_in_a_row_ + 1 : 0;
  evidence_[&rewrite].exchange = std::move(exchange);
  if (stop.stop_requested() && rewrite.standing == Standing::pending) return;  // The next run recalls it.
  if (reading.kernel) {
    parse(rewrite, std::move(*reading.kernel));
    return;
  }
  if (reading.follow_up) {
    if (std::optional<Exchange> next = models_.open(std::move(*reading.follow_up))) {
      call(rewrite, std::move(*next), stop);
      return;
    }
    rewrite.standing = Standing::unusable;
    rewrite.reason = "the answer asks for headers, but the budget allows no further question";
  }
  settle(rewrite);
}

void Evolution::parse(Rewrite& rewrite, SourceText source) {
  parsings_.push_back({&rewrite, session_.host().start([this, text = std::move(source)] {
                         return Candidate::parse(text, session_.lab().task);
                       })});
}

/// In the order parsed, so that a resumed run finds the same first correct kernel.
void Evolution::begin_auditions() {
  while (!parsings_.empty() && parsings_.front().work.is_done()) {
    Parsing done = std::move(parsings_.front());
    parsings_.pop_front();
    Rewrite& rewrite = *done.rewrite;
    try {
      const Candidate candidate = done.work.result.get();
      const Narrowing narrowing =
          find_narrowing(session_.lab(), search_.examiner(), {candidate, default_point(candidate.knobs())});
      if (narrowing.leaves_no_other_size)
        fail_input("{} leaves only the timed sizes, but the task needs others; handle them too",
                   *narrowing.requirements.begin());
      Arm& arm = search_.add_rewrite(candidate, {default_point(candidate.knobs())}, trials_per_rewrite_,
                                     budget_.trials);
      evidence_[&rewrite].arm = &arm;
      arm.limit_to(trials_per_rewrite_);
      auditions_.emplace_back(session_, search_, arm, rewrite, trials_per_rewrite_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::bad_input) throw;
      rewrite.standing = Standing::failed;
      rewrite.reason = error.what();
      settle(rewrite);
    }
  }
}

void Evolution::advance_auditions(const std::stop_token& stop) {
  const bool may_have_trials = !budget_.trials || search_.trials_begun() < *budget_.trials;
  for (auto each = auditions_.begin(); each != auditions_.end();) {
    if (!each->advance(may_have_trials, stop)) {
      ++each;
      continue;
    }
    Rewrite& rewrite = each->rewrite();
    each = auditions_.erase(each);
    limit_further_tuning(rewrite);
    settle(rewrite);
  }
}

void Evolution::settle(Rewrite& rewrite) {
  has_news_ = true;
  const std::optional<Exchange>& exchange = evidence_[&rewrite].exchange;
  if (exchange && rewrite.is_kernel() && rewrite.standing != Standing::pending) {
    models_.reward(*exchange, lineage().worth(rewrite));
    if (rewrite.standing == Standing::unusable && exchange->reply.outcome == LlmOutcome::answered)
      session_.lab().warnings.add(fmt::format("answer {} was not used: {}", exchange->id(), rewrite.reason));
  }
  session_.progress["answers"] = std::ranges::count_if(lineage().all(), [](const Rewrite& each) {
    return each.is_answer() && each.standing != Standing::pending;
  });
  store(rewrite);
}

void Evolution::limit_further_tuning(const Rewrite& rewrite) {
  Arm* arm = evidence_.find(&rewrite)->second.arm;
  if (arm == nullptr || !arm->is_rewrite()) return;
  if (!rewrite.works() || rewrite.time_us > hopeless_lag * lineage().fastest()->time_us) {
    arm->limit_to(0);
  } else {
    arm->limit_to(budget_.is_limited() ? std::numeric_limits<std::size_t>::max()
                                       : thorough_tuning * trials_per_rewrite_);
  }
}

bool Evolution::may_ask() const {
  const std::size_t open = calls_.size() + waiting_.size() + parsings_.size() + auditions_.size();
  if (open >= session_.options().llm.parallel ||
      (model_share_ < 1 && models_.spent_fraction() >= model_share_))
    return false;
  if (unusable_in_a_row_ >= most_unusable_in_a_row) {
    session_.lab().warnings.add(
        fmt::format("the model was not asked again after {} answers in a row that were of no use",
                    most_unusable_in_a_row));
    return false;
  }
  if (!budget_.trials) return true;
  // No answer is paid for that could not be tried.
  std::size_t promised = (calls_.size() + waiting_.size() + parsings_.size()) * trials_per_rewrite_;
  for (const Audition& each : auditions_) promised += each.trials_owed();
  return search_.trials_begun() + promised < *budget_.trials;
}

void Evolution::ask_more(const std::stop_token& stop) {
  if (is_catching_up_ && is_busy()) return;
  is_catching_up_ = false;
  if (!std::exchange(has_news_, false)) return;
  for (Rewrite* rewrite : std::exchange(waiting_, {}))
    call(*rewrite, evidence_[rewrite].exchange.value(), stop);
  while (may_ask() && models_.has_live_model()) {
    std::optional<Exchange> exchange = models_.open(dialogue_.next_question(models_.calls_left()));
    if (!exchange) return;
    Rewrite& rewrite = dialogue_.enter(*exchange);
    call(rewrite, std::move(*exchange), stop);
  }
}

void Evolution::advance(const std::stop_token& stop) {
  if (!recalled_.empty() && !stop.stop_requested()) take_recalled(stop);
  collect_replies(stop);
  begin_auditions();
  advance_auditions(stop);
  if (!stop.stop_requested()) ask_more(stop);
}

Arm* Evolution::choose_arm() {
  const auto wanting = std::ranges::find_if(auditions_, &Audition::wants_trial);
  if (wanting != auditions_.end()) return &wanting->arm();
  // Where time is the only limit, the workers tune the best kernels further while the model thinks.
  const bool is_idle = auditions_.empty() && !calls_.empty();
  return is_idle && budget_.is_limited() && !budget_.trials ? search_.choose_arm() : nullptr;
}

void Evolution::restate() {
  for (const auto& [rewrite, evidence] : evidence_) {
    if (evidence.arm != nullptr) judge_rewrite(*rewrite, *evidence.arm, search_);
    store(*rewrite);
  }
}

std::vector<CarriedKernel> Evolution::best_rewrites() const {
  constexpr std::size_t most_carried = 2;
  std::vector<const Rewrite*> best = lineage().working();
  std::erase_if(best, [](const Rewrite* each) { return !each->is_answer(); });
  std::ranges::stable_sort(best, {}, &Rewrite::time_us);
  best.resize(std::min(best.size(), most_carried));
  const std::string shape = describe_sizes(session_.lab().task, search_.examiner().shape());
  std::vector<CarriedKernel> carried;
  carried.reserve(best.size());
  for (const Rewrite* each : best) {
    carried.push_back(
        {fmt::format("{} of {}", each->name, shape), evidence_.find(each)->second.arm->candidate().source()});
  }
  return carried;
}

}  // namespace kf
