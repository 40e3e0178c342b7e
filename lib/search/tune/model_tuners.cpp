// The strategies that follow a surrogate.

#include <algorithm>
#include <utility>

#include "search/tune/hypercube.hpp"
#include "search/tune/shortlist.hpp"
#include "search/tune/tuner.hpp"
#include "search/tune/tuners.hpp"

namespace kf {
namespace {

// The hybrid's opening.
constexpr std::size_t most_champions = 5;
constexpr std::size_t most_hypercube_points = 5;
constexpr double uneven_value_share = 0.05;

// The candidates for each of its proposals.
constexpr std::size_t prior_favourites = 32;
constexpr std::size_t parent_count = 8;
constexpr std::size_t child_count = 48;
constexpr std::size_t random_candidates = 32;
constexpr std::size_t carried_candidates = 24;

/// Bayesian optimization: after a hypercube, always the greatest expected improvement.
class BayesTuner final : public Tuner {
 public:
  std::string_view name() const override { return "bayes"; }

 private:
  static constexpr std::size_t opening = 10;

  void prepare() override {
    surrogate_.emplace(space(), problem().sizes, std::vector<Prior>(), random());
    moves_.emplace(space());
    hypercube_.emplace(space(), opening);
  }

  std::optional<Point> propose() override {
    if (history().claimed() < opening) return hypercube_->next(history(), random());
    surrogate_->update(history(), random());
    Shortlist shortlist(*surrogate_, history(), random(), 1);
    shortlist.consider_samples(space(), 128);
    shortlist.climb(*moves_);
    return first_of(shortlist.leaders(1));
  }

  std::optional<Surrogate> surrogate_;
  std::optional<Moves> moves_;
  std::optional<Hypercube> hypercube_;
};

/// Opens with the priors' champions, or else a small hypercube. Then evolution and local moves breed
/// candidates and the surrogate picks among them, with less appetite for risk as the budget runs out.
class HybridTuner final : public Tuner {
 public:
  std::string_view name() const override { return "hybrid"; }

 private:
  void prepare() override {
    surrogate_.emplace(space(), problem().sizes, problem().priors, random());
    moves_.emplace(space());
    champions_ = surrogate_->transfer().champions(problem().is_informed ? 1 : most_champions);
    if (champions_.empty() && !problem().is_informed)
      opening_ = std::clamp<std::size_t>(horizon() / 4, 1, most_hypercube_points);
    hypercube_.emplace(space(), opening_, uneven_value_share);
  }

  std::optional<Point> propose() override {
    for (const Point& champion : champions_) {
      if (history().is_new(champion)) return champion;
    }
    if (history().claimed() < opening_) return hypercube_->next(history(), random());

    surrogate_->update(history(), random());
    Shortlist shortlist(*surrogate_, history(), random(), boldness());
    // A surrogate that has seen only good points expects the same of every far one, so it is kept close by.
    if (problem().is_informed) {
      shortlist.consider(moves_->next_to_leaders(history()));
      if (std::optional<Point> close = first_of(shortlist.leaders(1))) return close;
    }
    shortlist.consider(std::move(runners_up_));
    shortlist.consider(surrogate_->transfer().favourites(history(), prior_favourites));
    shortlist.consider(moves_->offspring(history(), parent_count, child_count, random()));
    for (const std::size_t index : history().fastest(2)) {
      shortlist.consider(moves_->neighbours(history().results()[index].point, random()));
    }
    shortlist.consider_samples(space(), random_candidates);
    shortlist.climb(*moves_);
    runners_up_ = shortlist.leaders(carried_candidates);
    return first_of(runners_up_);
  }

  /// The trials to plan for. A search that may end at any time goes in rounds, each of which ends by
  /// refining.
  std::size_t horizon() const { return problem().budget > 0 ? problem().budget : 48; }

  float boldness() const {
    const float spent = static_cast<float>(history().claimed() % horizon()) / static_cast<float>(horizon());
    return 1.3F - 0.45F * spent * spent;
  }

  std::optional<Surrogate> surrogate_;
  std::optional<Moves> moves_;
  std::optional<Hypercube> hypercube_;
  std::size_t opening_ = 0;
  std::vector<Point> champions_;
  std::vector<Point> runners_up_;  ///< Of the last proposal; the next resumes their climb.
};

}  // namespace

std::unique_ptr<SearchStrategy> make_bayes_tuner() {
  return std::make_unique<BayesTuner>();
}

std::unique_ptr<SearchStrategy> make_hybrid_tuner() {
  return std::make_unique<HybridTuner>();
}

}  // namespace kf
