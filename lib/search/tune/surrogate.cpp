#include "search/tune/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numbers>

#include "search/tune/chance.hpp"
#include "search/tune/merit.hpp"

namespace kf {
namespace {

// A proposal's cost grows with the square of the points in the model, so their number is bounded.
constexpr std::size_t most_successes = 160;
constexpr std::size_t most_failures = 64;
constexpr std::size_t most_running = 64;

// While data are few, the weights are in doubt, and it pays to average over several guesses.
constexpr std::size_t ensemble_size = 3;
constexpr std::size_t ensemble_until = 56;

struct TrainingSet {
  std::vector<Point> points;  ///< Successes, then failures.
  std::vector<double> times;  ///< Of the successes.
};

/// Where there are too many results, takes the fastest, the latest and a draw from the others.
TrainingSet choose_training_set(const History& history, Random& random) {
  const std::vector<Observation>& results = history.results();
  std::vector<std::size_t> chosen = history.fastest(results.size());
  if (chosen.size() > most_successes) {
    std::sort(chosen.begin() + most_successes / 2, chosen.end(), std::greater());
    for (std::size_t index = most_successes * 3 / 4; index < most_successes; ++index) {
      std::swap(chosen[index], chosen[index + draw_below(random, chosen.size() - index)]);
    }
    chosen.resize(most_successes);
  }
  TrainingSet set;
  for (const std::size_t index : chosen) {
    set.points.push_back(results[index].point);
    set.times.push_back(*results[index].time_us);
  }
  const std::size_t room = std::max(chosen.size() + most_failures, most_successes);
  for (auto result = results.rbegin(); result != results.rend() && set.points.size() < room; ++result) {
    if (!result->time_us) set.points.push_back(result->point);
  }
  return set;
}

/// E[max(0, X + lead)] for a standard normal X. It needs doubles, since far behind it all but cancels.
double expected_lead(double lead) {
  constexpr double density_at_zero = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return lead * std::erfc(-lead / std::numbers::sqrt2) / 2 + density_at_zero * std::exp(-lead * lead / 2);
}

std::vector<GaussianProcess::Slope> speed_slopes(const Transfer& transfer) {
  std::vector<GaussianProcess::Slope> slopes = Encoding::typical_slopes();
  std::ranges::copy(transfer.typical_slopes(), std::back_inserter(slopes));
  return slopes;
}

}  // namespace

Surrogate::Surrogate(const Space& space, const Sizes& sizes, const std::vector<Prior>& priors, Random& random)
    : encoding_(space.knobs()),
      transfer_(priors, space, sizes, encoding_, random),
      speeds_(ensemble_size, GaussianProcess(encoding_.typical_weights(), speed_slopes(transfer_))),
      failure_(encoding_.typical_weights(), {}) {}

GaussianProcess::Inputs Surrogate::speed_inputs(std::span<const Point> points) {
  GaussianProcess::Inputs inputs{encoding_.features(points), encoding_.trends(points)};
  const Eigen::MatrixXf advice = transfer_.advice(points);
  inputs.trends.conservativeResize(Eigen::NoChange, inputs.trends.cols() + advice.cols());
  inputs.trends.rightCols(advice.cols()) = advice;
  return inputs;
}

GaussianProcess::Inputs Surrogate::failure_inputs(std::span<const Point> points) const {
  return {encoding_.features(points), Eigen::MatrixXf(points.size(), 0)};
}

int Surrogate::learning_steps(std::size_t results, std::size_t modelled) {
  // One more result changes less and less, while learning from it costs more and more.
  const std::size_t earned = (results - learned_from_) / (1 + modelled / 48);
  if (earned > 0) learned_from_ = results;
  return static_cast<int>(std::min<std::size_t>(earned, 4));
}

void Surrogate::update(const History& history, Random& random) {
  TrainingSet set = choose_training_set(history, random);
  const std::size_t successes = set.times.size();
  const Eigen::VectorXf targets = merits(set.times);
  transfer_.weigh(std::span(set.points).first(successes), targets);
  const int steps = learning_steps(history.results().size(), set.points.size());
  if (set.points.size() > ensemble_until) speeds_.erase(speeds_.begin() + 1, speeds_.end());

  has_failures_ = set.points.size() > successes;
  if (has_failures_) {
    const GaussianProcess::Inputs inputs = failure_inputs(set.points);
    Eigen::VectorXf outcomes = Eigen::VectorXf::Constant(std::ssize(set.points), -1);
    outcomes.head(targets.size()).setOnes();
    failure_.learn(inputs, outcomes, steps, random);
    failure_.condition(inputs, outcomes);
  }

  const auto running = std::span(history.running()).last(std::min(history.running().size(), most_running));
  set.points.insert(set.points.end(), running.begin(), running.end());
  const GaussianProcess::Inputs inputs = speed_inputs(set.points);
  for (GaussianProcess& speed : speeds_) {
    speed.learn(inputs, targets, 2 * steps, random);
    speed.condition(inputs, targets);
  }
  best_merit_ = successes == 0 ? 0 : targets.maxCoeff();
  if (running.empty()) return;
  best_merit_ = std::max(best_merit_, speeds_.front().predict_mean(speed_inputs(running)).maxCoeff());
}

Eigen::ArrayXd Surrogate::promise(std::span<const Point> points, float boldness) {
  const GaussianProcess::Inputs inputs = speed_inputs(points);
  Eigen::ArrayXd gains = Eigen::ArrayXd::Zero(std::ssize(points));
  for (const GaussianProcess& speed : speeds_) {
    const GaussianProcess::Prediction prediction = speed.predict(inputs);
    for (Eigen::Index row = 0; row < gains.size(); ++row) {
      const double deviation = boldness * prediction.deviation[row];
      gains[row] += deviation * expected_lead((prediction.mean[row] - best_merit_) / deviation);
    }
  }
  if (!has_failures_) return gains;
  // Outcomes are 1 and -1. The curve is steep, since untried points beyond a limit always look promising.
  const GaussianProcess::Prediction outcome = failure_.predict(failure_inputs(points));
  return gains / (1 + (-3 * (outcome.mean / outcome.deviation).cast<double>()).exp());
}

}  // namespace kf
