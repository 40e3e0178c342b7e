#include "engine/report/knob_effects.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace kf {
namespace {

/// One value of a knob.
struct Level {
  Json value;
  std::size_t timed = 0;
  std::size_t failed = 0;
  std::optional<double> best_us;
  double effect = 0;  ///< On log time.
};

struct KnobTerm {
  std::string name;
  std::vector<Level> levels;
  std::vector<std::size_t> level_of;  ///< For each timed trial.
  double share = 0;

  /// The number of effects that the fit is free to choose.
  double freedom() const {
    return std::max<double>(0, static_cast<double>(std::ranges::count_if(levels, &Level::timed)) - 1);
  }
};

KnobTerm gather_term(const std::vector<const TrialRecord*>& trials, std::size_t knob, std::string name) {
  KnobTerm term{std::move(name)};
  std::map<Json, std::size_t> places;
  for (const TrialRecord* trial : trials) places.try_emplace(trial->values[knob]);
  for (auto& [value, place] : places) {
    place = term.levels.size();
    term.levels.emplace_back().value = value;
  }
  for (const TrialRecord* trial : trials) {
    const std::size_t place = places.at(trial->values[knob]);
    Level& level = term.levels[place];
    if (trial->verdict != Verdict::correct) ++level.failed;
    if (!trial->time_us) continue;
    ++level.timed;
    level.best_us = std::min(*trial->time_us, level.best_us.value_or(*trial->time_us));
    term.level_of.push_back(place);
  }
  return term;
}

/// Moves a term's effects to the means of what the other terms leave, and returns the largest move.
double refit(KnobTerm& term, std::vector<double>& residuals) {
  // Without a pull towards zero, knobs that always change together could split their effect in any way.
  constexpr double ridge = 0.02;
  std::vector<double> moves(term.levels.size());
  for (std::size_t trial = 0; trial < residuals.size(); ++trial)
    moves[term.level_of[trial]] += residuals[trial];
  double largest = 0;
  for (std::size_t place = 0; place < moves.size(); ++place) {
    Level& level = term.levels[place];
    // Half steps keep the order of the knobs from deciding much.
    moves[place] = (moves[place] - (ridge * level.effect)) / (static_cast<double>(level.timed) + ridge) / 2;
    level.effect += moves[place];
    largest = std::max(largest, std::abs(moves[place]));
  }
  for (std::size_t trial = 0; trial < residuals.size(); ++trial)
    residuals[trial] -= moves[term.level_of[trial]];
  return largest;
}

void backfit(std::vector<KnobTerm>& terms, std::vector<double>& residuals) {
  for (int sweep = 0; sweep < 200; ++sweep) {
    double largest = 0;
    for (KnobTerm& term : terms) largest = std::max(largest, refit(term, residuals));
    if (largest < 1e-5) return;
  }
}

double sum_of_squares(const std::vector<double>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// Gives each term its share, and returns the share that is left. Each free effect soaks up some noise, which
/// is taken off again, so that a knob with many values does not seem to matter for that alone.
double share_out(std::vector<KnobTerm>& terms, double total, double residual, double spare_trials) {
  const double noise = residual / std::max(spare_trials, 1.0);
  double sum = residual;
  for (KnobTerm& term : terms) {
    double squares = 0;
    for (const Level& level : term.levels)
      squares += static_cast<double>(level.timed) * level.effect * level.effect;
    sum += squares;
    term.share = std::max(0.0, squares - (term.freedom() * noise));
  }
  double left = 1;
  for (KnobTerm& term : terms) {
    term.share = total > 1e-12 ? term.share / sum : 0;
    left -= term.share;
  }
  return left;
}

Json describe_term(const KnobTerm& term) {
  double least = HUGE_VAL;
  for (const Level& level : term.levels) least = level.timed > 0 ? std::min(least, level.effect) : least;
  Json values = Json::array();
  for (const Level& level : term.levels) {
    values.push_back({{"value", level.value},
                      {"trials", level.timed},
                      {"failed", level.failed},
                      {"best_us", level.best_us},
                      {"slowdown", level.timed > 0 ? Json(std::exp(level.effect - least)) : Json()}});
  }
  return {{"name", term.name}, {"share", term.share}, {"values", values}};
}

}  // namespace

Json describe_knob_effects(const ShapeHistory& history, std::size_t kernel) {
  std::vector<const TrialRecord*> trials;
  std::vector<double> residuals;
  for (const TrialRecord& trial : history.trials) {
    if (trial.kernel != kernel) continue;
    trials.push_back(&trial);
    if (trial.time_us) residuals.push_back(std::log(*trial.time_us));
  }
  const auto count = static_cast<double>(residuals.size());
  const double mean = std::reduce(residuals.begin(), residuals.end()) / std::max(count, 1.0);
  for (double& residual : residuals) residual -= mean;
  const double total = sum_of_squares(residuals);

  std::vector<KnobTerm> terms;
  double freedom = 0;
  for (const std::string& name : history.kernels[kernel].knobs) {
    terms.push_back(gather_term(trials, terms.size(), name));
    freedom += terms.back().freedom();
  }
  backfit(terms, residuals);
  const double unexplained = share_out(terms, total, sum_of_squares(residuals), count - 1 - freedom);
  std::ranges::stable_sort(terms, std::greater(), &KnobTerm::share);

  Json knobs = Json::array();
  for (const KnobTerm& term : terms) knobs.push_back(describe_term(term));
  return {{"trials", residuals.size()},
          {"unexplained", unexplained},
          {"is_rough", count < 2 * (freedom + 1)},
          {"knobs", knobs}};
}

}  // namespace kf
