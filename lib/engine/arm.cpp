#include "engine/arm.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/hash.hpp"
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

std::vector<Point> suggested_points(const Candidate& candidate, const TemplateCandidate& offer) {
  std::vector<Point> points;
  for (const KnobValues& values : offer.suggestions) {
    if (const std::optional<Point> point = find_point(candidate.knobs(), values)) points.push_back(*point);
  }
  if (points.empty()) points.push_back(default_point(candidate.knobs()));
  return points;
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
  for (const Point& point : first) {
    if (space_->is_valid(point) && std::ranges::find(suggestions_, point) == suggestions_.end())
      suggestions_.push_back(point);
  }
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
  Archive& archive = session_.lab().archive;
  strategy_ = find_strategy(session_.options(), tuner_name(session_.options().strategy));
  SearchProblem problem{space_.get(), record_.shape,           session_.options().seed,
                        budget,       archive.priors(record_), archive.memory(memory_key())};
  has_priors_ = !problem.priors.empty();
  strategy_->start(std::move(problem));
  for (const Point& point : taken_) strategy_->reserve(point);
  for (const auto& [point, time_us] : told_) strategy_->tell({point, time_us});
}

void Arm::save_strategy() const {
  if (const std::string memory = strategy_->memory(); !memory.empty())
    session_.lab().archive.store_memory(memory_key(), memory);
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
  // What the archive knows of other shapes is as good a guess as the template's, so the two take turns.
  const bool is_strategys_turn = !has_suggestion() || (has_priors_ && taken_.size() % 2 == 1);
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

bool Arm::is_exhausted() const {
  const SpaceSize size = space_->size();
  return ran_out_ || taken_.size() >= most_points_ ||
         (!size.is_estimate && static_cast<double>(taken_.size()) >= size.valid);
}

void Arm::tell(const Point& point, const Trial& trial) {
  // A trial that could not be timed says nothing of its point.
  if (trial.verdict == Verdict::correct && !trial.time_us) return;
  told_[point] = trial.time_us;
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
  }
  for (const auto& source : find_templates(session.options(), lab.task)) {
    for (const TemplateCandidate& offer :
         source->generate({lab.task.operation_json, examiner.shape(), lab.task.precision, lab.device})) {
      try {
        const Candidate candidate =
            Candidate::parse({offer.name, offer.source, lab.device.language}, lab.task);
        arms.push_back(std::make_unique<Arm>(session, examiner, identity, offer.name, candidate,
                                             suggested_points(candidate, offer)));
      } catch (const Error& error) {
        lab.warnings.add(fmt::format("the template {} was left out: {}", offer.name, error.what()));
      }
    }
  }
  return arms;
}

}  // namespace kf
