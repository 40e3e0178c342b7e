// The strategies that vary good points without a model.

#include <algorithm>

#include "search/tune/chance.hpp"
#include "search/tune/hypercube.hpp"
#include "search/tune/moves.hpp"
#include "search/tune/tuner.hpp"
#include "search/tune/tuners.hpp"

namespace kf {
namespace {

/// A steady-state genetic algorithm: the population is always the fastest points so far.
class EvolutionTuner final : public Tuner {
 public:
  std::string_view name() const override { return "evolution"; }

 private:
  static constexpr std::size_t founders = 12;

  void prepare() override {
    moves_.emplace(space());
    hypercube_.emplace(space(), founders);
  }

  std::optional<Point> propose() override {
    if (history().claimed() < founders) return hypercube_->next(history(), random());
    // The population grows, since a small one runs out of children that are new.
    const std::size_t population = 4 + history().results().size() / 20;
    return first_of(moves_->offspring(history(), population, 1, random()));
  }

  std::optional<Moves> moves_;
  std::optional<Hypercube> hypercube_;
};

/// Hill climbing that moves at the first improvement, and starts afresh from each peak.
class LocalTuner final : public Tuner {
 public:
  std::string_view name() const override { return "local"; }

 private:
  static constexpr std::size_t scouts = 8;

  void prepare() override { moves_.emplace(space()); }

  std::optional<Point> propose() override {
    if (history().claimed() < climb_began_ + scouts) return random_untried();
    const Observation* leader = climb_leader();
    if (leader == nullptr) return random_untried();
    if (leader->point != centre_) {
      centre_ = leader->point;
      steps_ = moves_->neighbours(leader->point, random());
      shuffle_items(steps_, random());
    }
    std::erase_if(steps_, [&](const Point& point) { return !history().is_new(point); });
    idle_ = steps_.empty() ? idle_ + 1 : 0;
    // The climb ends once its last steps have had time to report.
    if (idle_ > history().running().size()) climb_began_ = history().claimed();
    return first_of(steps_);
  }

  const Observation* climb_leader() const {
    const Observation* leader = nullptr;
    for (std::size_t index = climb_began_; index < history().results().size(); ++index) {
      const Observation& result = history().results()[index];
      if (result.time_us && (leader == nullptr || *result.time_us < *leader->time_us)) leader = &result;
    }
    return leader;
  }

  std::optional<Moves> moves_;
  std::size_t climb_began_ = 0;  ///< The trials before the present climb.
  std::optional<Point> centre_;
  std::vector<Point> steps_;  ///< Neighbours of the centre that are left to try.
  std::size_t idle_ = 0;      ///< Proposals since the steps ran out.
};

}  // namespace

std::unique_ptr<SearchStrategy> make_evolution_tuner() {
  return std::make_unique<EvolutionTuner>();
}

std::unique_ptr<SearchStrategy> make_local_tuner() {
  return std::make_unique<LocalTuner>();
}

}  // namespace kf
