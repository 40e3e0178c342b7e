#include "engine/arm.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "engine/given_candidate.hpp"
#include "engine/plugins.hpp"
#include "search/rewrite/strategy.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

std::string sorted_knob_names(const Candidate& candidate) {
  std::set<std::string> names;
  for (const Knob& knob : candidate.knobs()) names.insert(knob.name);
  return dump(names);
}

/// A template's cost model, asked once for each shape.
class CostModel {
 public:
  CostModel(const KernelTemplate& source, const Lab& lab) : source_(source), lab_(lab) {}

  const std::vector<TemplateCandidate>& offers(const Sizes& shape) {
    if (!offers_.contains(shape))
      offers_[shape] = source_.generate({lab_.task.operation_json, shape, lab_.task.precision, lab_.device});
    return offers_[shape];
  }

  std::vector<Estimate> estimates(const std::string& name, const Sizes& shape) {
    std::vector<Estimate> found;
    for (const TemplateCandidate& offer : offers(shape)) {
      for (std::size_t index = 0; offer.name == name && index < offer.expected_us.size(); ++index)
        found.push_back({offer.suggestions.at(index), offer.expected_us[index]});
    }
    return found;
  }

 private:
  const KernelTemplate& source_;
  const Lab& lab_;
  std::map<Sizes, std::vector<TemplateCandidate>> offers_;
};

/// Lets the suggestions that may well be the best go first, whichever kernel they are for.
void rank_by_forecast(std::span<std::unique_ptr<Arm>> arms) {
  // About the error of a cost model.
  constexpr double doubt = 1.1;
  // What the cost model gets wrong about one kernel on this device, it probably gets wrong about the others.
  const auto known = std::ranges::find_if(arms, [](const auto& arm) { return arm->bias().has_value(); });
  for (const auto& arm : arms) {
    if (known != arms.end() && !arm->bias()) arm->assume_bias(*(*known)->bias());
  }
  std::ranges::stable_sort(arms, {}, &Arm::forecast_us);
  if (arms.empty() || std::isinf(arms.front()->forecast_us())) return;
  for (const auto& arm : arms) arm->favour(doubt * arms.front()->forecast_us());
}

}  // namespace

Arm::Arm(Session& session, const Examiner& examiner, const std::string& check_identity, std::string name,
         Candidate candidate, const std::vector<Point>& first)
    : session_(session),
      candidate_(std::move(candidate)),
      space_(candidate_.space(examiner.instance(), session.lab().device)) {
  const Lab& lab = session.lab();
  const std::string check_key = hash_parts({check_identity, candidate_.hash()});
  record_ = {check_key,         hash_parts({check_key, lab.device.driver, std::to_string(timing_version)}),
             lab.task.name,     std::move(name),
             candidate_.hash(), sorted_knob_names(candidate_),
             examiner.shape(),  lab.device.name};
  lab.archive.store_search(record_, candidate_.source().text);
  for (const StoredTrial& stored : lab.archive.trials(record_)) {
    const Json knobs = Json::parse(stored.knobs, nullptr, false);
    const std::optional<Point> point =
        knobs.is_object() ? find_point(candidate_.knobs(), knobs_from_json(knobs)) : std::nullopt;
    const bool is_correct = stored.verdict == Verdict::correct;
    // An impossible time is measured again, and so is a timeout once the limits have changed.
    if (!point || !space_->is_valid(*point) || (is_correct && !(stored.time_us > 0))) continue;
    if (stored.verdict == Verdict::timeout && stored.limits != limits_text()) continue;
    archived_.emplace_back(
        *point, Trial{stored.verdict, stored.reason, is_correct ? stored.time_us : std::nullopt, false,
                      stored.is_thorough});
  }
  for (const Point& point : first) suggest(point);
}

void Arm::suggest(const Point& point) {
  if (space_->is_valid(point) && std::ranges::find(suggestions_, point) == suggestions_.end())
    suggestions_.push_back(point);
}

void Arm::follow(const TemplateCandidate& offer,
                 const std::function<std::vector<Estimate>(const Sizes&)>& estimates_at) {
  if (!offer.expected_us.empty()) {
    constexpr std::size_t most_precedents = 12;
    std::vector<Precedent> precedents;
    for (Prior& prior : session_.lab().archive.priors(record_)) {
      if (!prior.same_kernel || !prior.same_device || precedents.size() == most_precedents) continue;
      if (!std::ranges::equal(std::views::keys(prior.sizes), std::views::keys(record_.shape))) continue;
      precedents.push_back({.estimates = estimates_at(prior.sizes)});
      precedents.back().prior = std::move(prior);
    }
    for (const Forecast& each : forecast(*space_, record_.shape, estimates_at(record_.shape), precedents)) {
      suggest(each.point);
      forecasts_us_.emplace(each.point, each.time_us);
    }
    if (!precedents.empty() && has_suggestion()) bias_ = forecast_us() / std::ranges::min(offer.expected_us);
  } else {
    for (const KnobValues& values : offer.suggestions) {
      if (const std::optional<Point> point = find_point(candidate_.knobs(), values)) suggest(*point);
    }
  }
  is_informed_ = has_suggestion();
  if (!is_informed_) suggest(default_point(candidate_.knobs()));
}

void Arm::assume_bias(double bias) {
  for (auto& [point, time_us] : forecasts_us_) time_us *= bias;
}

double Arm::forecast_us() const {
  const auto found = has_suggestion() ? forecasts_us_.find(suggestions_.front()) : forecasts_us_.end();
  return found != forecasts_us_.end() ? found->second : std::numeric_limits<double>::infinity();
}

std::string Arm::limits_text() const {
  return dump({{"trial_s", session_.lab().limits.trial_s},
               {"compile_s", session_.lab().limits.compile_s},
               {"chosen", session_.lab().limits.is_trial_limit_chosen}});
}

void Arm::store(const Point& point, const Trial& trial) const {
  if (trial.is_transient) return;
  session_.lab().archive.store_trial(
      record_, {dump(knobs_to_json(candidate_.knobs(), point)), trial.verdict, trial.reason, trial.time_us,
                trial.is_thorough, trial.verdict == Verdict::timeout ? limits_text() : ""});
}

std::string Arm::memory_key() const {
  return hash_parts({strategy_->name(), record_.candidate_hash, record_.device});
}

void Arm::start_strategy(std::size_t budget) {
  if (strategy_ && is_exhausted()) return;
  Archive& archive = session_.lab().archive;
  strategy_ = find_strategy(session_.options(), tuner_name(session_.options().strategy));
  SearchProblem problem{space_.get(), record_.shape,           session_.options().seed,
                        budget,       archive.priors(record_), archive.memory(memory_key()),
                        is_informed_};
  has_priors_ = !problem.priors.empty();
  strategy_->start(std::move(problem));
  for (const Point& point : taken_) strategy_->reserve(point);
  for (const auto& [point, time_us] : told_) strategy_->tell({point, time_us});
}

void Arm::save_strategy() const {
  Archive& archive = session_.lab().archive;
  if (const std::string memory = strategy_->merged_memory(archive.memory(memory_key())); !memory.empty())
    archive.store_memory(memory_key(), memory);
}

void Arm::take(const Point& point) {
  std::erase(suggestions_, point);
  if (taken_.insert(point).second && strategy_) strategy_->reserve(point);
}

void Arm::release(const Point& point) {
  taken_.erase(point);
  ran_out_ = false;
}

std::optional<Point> Arm::next() {
  // After the favourites, or with an archive to learn from, the strategy guesses as well as the template.
  const bool takes_turns = forecasts_us_.empty() ? has_priors_ : !has_favourite();
  const bool is_strategys_turn = !has_suggestion() || (takes_turns && taken_.size() % 2 == 1);
  if (strategy_ && is_strategys_turn) {
    const std::vector<Proposal> proposals = strategy_->ask(1);
    ran_out_ = proposals.empty();
    if (ran_out_) return std::nullopt;
    std::erase(suggestions_, proposals[0].point);
    return *taken_.insert(proposals[0].point).first;
  }
  Point point = has_suggestion() ? suggestions_.front() : space_->next(std::nullopt).value();
  take(point);
  return point;
}

void Arm::keep_to(const Point& point) {
  limit_to(1);
  std::erase_if(archived_, [&](const auto& stored) { return stored.first != point; });
}

bool Arm::is_exhausted() const {
  const SpaceSize size = space_->size();
  return ran_out_ || taken_.size() >= most_points_ ||
         (!size.is_estimate && static_cast<double>(taken_.size()) >= size.valid);
}

void Arm::tell(const Point& point, const Trial& trial) {
  // A trial that could not be timed says nothing of its point.
  if (trial.verdict == Verdict::correct && !trial.time_us) return;
  told_[point] = trial.time_us;
  // A kernel that keeps failing here has no claim to go first.
  if (!trial.time_us && !best_us_ && told_.size() > 1) favoured_us_ = 0;
  if (strategy_) strategy_->tell({point, trial.time_us});
  if (trial.time_us) best_us_ = std::min(*trial.time_us, best_us_.value_or(*trial.time_us));
}

std::vector<std::unique_ptr<Arm>> make_arms(Session& session, Examiner& examiner) {
  const Lab& lab = session.lab();
  const std::string identity =
      session.host().await([&] { return examiner.check_identity(session.abandon()); });
  std::vector<std::unique_ptr<Arm>> arms;
  if (const std::optional<Variant>& start = examiner.runner().references().start) {
    arms.push_back(std::make_unique<Arm>(session, examiner, identity, start->candidate.source().name,
                                         start->candidate, std::vector<Point>{start->point}));
    if (!session.options().candidate.empty()) arms.front()->keep_to(start->point);
  }
  if (!session.options().candidate.empty()) {
    const Candidate given = candidate_to_tune(session);
    try {
      arms.push_back(std::make_unique<Arm>(session, examiner, identity, given.source().name, given,
                                           std::vector<Point>{default_point(given.knobs())}));
    } catch (const Error& error) {
      // Its `require`s may exclude only some of the task's shapes.
      if (arms.empty() || lab.task.shapes.size() == 1) throw;
      lab.warnings.add(error.what());
    }
    return arms;
  }
  for (const auto& source : find_templates(session.options(), lab.task)) {
    CostModel model(*source, lab);
    for (const TemplateCandidate& offer : model.offers(examiner.shape())) {
      try {
        const Candidate candidate =
            Candidate::parse({offer.name, offer.source, lab.device.language}, lab.task);
        auto arm =
            std::make_unique<Arm>(session, examiner, identity, offer.name, candidate, std::vector<Point>());
        arm->follow(offer, [&](const Sizes& shape) { return model.estimates(offer.name, shape); });
        arms.push_back(std::move(arm));
      } catch (const Error& error) {
        lab.warnings.add(fmt::format("the template {} was left out: {}", offer.name, error.what()));
      }
    }
  }
  rank_by_forecast(std::span(arms).subspan(session.starting_kernel() ? 1 : 0));
  return arms;
}

}  // namespace kf
