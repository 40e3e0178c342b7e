#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "search/tune/chance.hpp"
#include "search/tune/moves.hpp"
#include "search/tune/policy.hpp"
#include "search/tune/tuner.hpp"
#include "search/tune/tuners.hpp"

namespace kf {
namespace {

constexpr std::size_t opening_habits = 5;
constexpr std::size_t opening_samples = 8;  // For a policy that has no habits yet.
constexpr int gradient_steps_per_result = 3;
constexpr double reward_per_log_speedup = 5;
constexpr std::size_t replayed_fastest = 24;
constexpr std::size_t replayed_latest = 40;

/// Reinforcement learning: a shape is the state, a point the action, and its speedup the reward.
class PolicyTuner final : public Tuner {
 public:
  std::string_view name() const override { return "rl"; }
  std::string memory() const override { return policy_ ? policy_->memory() : std::string(); }
  std::string merged_memory(std::string_view latest) const override {
    return policy_ ? policy_->merged_memory(latest) : std::string();
  }

 private:
  void prepare() override {
    policy_.emplace(space().knobs(), problem().sizes, problem().memory);
    moves_.emplace(space());
    for (const Point& habit : policy_->habits()) {
      if (space().is_valid(habit) && std::ranges::find(habits_, habit) == habits_.end())
        habits_.push_back(habit);
    }
  }

  void learn() override {
    const std::vector<Policy::Experience> trials = replay_buffer();
    for (int step = 0; step < gradient_steps_per_result; ++step) policy_->reinforce(trials);
  }

  /// The best trials and the latest, rewarded by the logarithm of their speedup. Empty until one succeeds.
  std::vector<Policy::Experience> replay_buffer() const {
    const std::vector<Observation>& results = history().results();
    std::vector<std::size_t> chosen = history().fastest(replayed_fastest);
    if (chosen.empty()) return {};
    const double best_us = *results[chosen.front()].time_us;
    for (std::size_t index = results.size() - std::min(results.size(), replayed_latest);
         index < results.size(); ++index) {
      if (std::ranges::find(chosen, index) == chosen.end()) chosen.push_back(index);
    }
    std::vector<Policy::Experience> trials;
    for (const std::size_t index : chosen) {
      const std::optional<double>& time_us = results[index].time_us;
      trials.push_back({results[index].point, time_us ? reward_per_log_speedup * std::log(best_us / *time_us)
                                                      : -std::numeric_limits<double>::infinity()});
    }
    return trials;
  }

  /// Draws from the policy among some untried points: the one with the greatest logit plus Gumbel noise.
  std::optional<Point> propose() override {
    const bool is_informed = problem().is_informed;
    for (std::size_t index = 0; index < std::min(habits_.size(), is_informed ? 1 : opening_habits); ++index) {
      if (history().is_new(habits_[index])) return habits_[index];
    }
    if (habits_.empty() && !is_informed && history().claimed() < opening_samples) return random_untried();
    std::optional<Point> choice;
    double greatest = -std::numeric_limits<double>::infinity();
    for (Point& point : actions()) {
      if (!history().is_new(point)) continue;
      const double draw = policy_->logit(point) - std::log(-std::log(draw_fraction(random())));
      if (draw > greatest) {
        greatest = draw;
        choice = std::move(point);
      }
    }
    return choice;
  }

  /// The space cannot be listed, so the policy chooses among points near good ones and a sample of the rest.
  std::vector<Point> actions() {
    if (problem().is_informed) {
      if (std::vector<Point> close = moves_->next_to_leaders(history()); !close.empty()) return close;
    }
    std::vector<Point> points = moves_->offspring(history(), 6, 8, random());
    const auto add_neighbours = [&](const Point& point) {
      std::ranges::move(moves_->neighbours(point, random()), std::back_inserter(points));
    };
    points.insert(points.end(), habits_.begin(), habits_.end());
    for (const std::size_t index : history().fastest(1)) add_neighbours(history().results()[index].point);
    if (!habits_.empty()) add_neighbours(habits_.front());
    for (int draw = 0; draw < 32; ++draw) {
      if (std::optional<Point> point = space().sample(random())) points.push_back(std::move(*point));
    }
    return points;
  }

  std::optional<Policy> policy_;
  std::optional<Moves> moves_;
  std::vector<Point> habits_;  ///< Those of the policy that are valid here.
};

}  // namespace

std::unique_ptr<SearchStrategy> make_policy_tuner() {
  return std::make_unique<PolicyTuner>();
}

}  // namespace kf
