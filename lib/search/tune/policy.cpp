#include "search/tune/policy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/tune/shape_distance.hpp"

namespace kf {
namespace {

// {"policy": 1, "centres": [{"shape": {"M": 64}, "best": ["A=1", "B=2"], "weights": [["A=1", "B=2", 0.4]]}]}
constexpr int memory_format = 1;
constexpr std::size_t most_centres = 64;
constexpr std::size_t most_weights_per_centre = 160;

std::vector<double> softmax(std::vector<double> logits) {
  const double greatest = std::ranges::max(logits);
  double total = 0;
  for (double& logit : logits) total += logit = std::exp(logit - greatest);
  for (double& logit : logits) logit /= total;
  return logits;
}

std::uint64_t pair_of(std::uint64_t first, std::uint64_t second) {
  return std::min(first, second) << 32 | std::max(first, second);
}

}  // namespace

Policy::Policy(const std::vector<Knob>& knobs, Sizes shape, std::string_view memory)
    : knobs_(knobs), shape_(std::move(shape)) {
  for (const Knob& knob : knobs) {
    first_number_.push_back(labels_.size());
    for (const KnobValue& value : knob.values) {
      labels_.push_back(
          std::visit([&](const auto& text) { return fmt::format("{}={}", knob.name, text); }, value));
      number_of_.emplace(labels_.back(), labels_.size() - 1);
    }
  }
  try {
    if (!memory.empty()) recall(Json::parse(memory));
  } catch (const Json::exception&) {
    inherited_.clear();
    habits_.clear();
  }
  weights_ = inherited_;
}

template <typename Visit>
void Policy::for_each_term(const Point& point, Visit visit) const {
  // A value is in many pairs, which together should count about as much as the value alone.
  const double pair_strength = 1 / std::sqrt(static_cast<double>(point.size()));
  for (std::size_t knob = 0; knob < point.size(); ++knob) {
    for (std::size_t other = 0; other <= knob; ++other) {
      if (knobs_[knob].values.size() == 1 || knobs_[other].values.size() == 1) continue;
      visit(pair_of(first_number_[knob] + point[knob], first_number_[other] + point[other]),
            knob == other ? 1 : pair_strength);
    }
  }
}

double Policy::logit(const Point& point) const {
  double sum = 0;
  for_each_term(point, [&](Term term, double strength) {
    if (const auto weight = weights_.find(term); weight != weights_.end()) sum += strength * weight->second;
  });
  return sum;
}

void Policy::reinforce(const std::vector<Experience>& trials) {
  if (trials.empty()) return;
  most_rewarded_ = trials.front().point;
  // The trials came from earlier policies, so the gradient is that of reward-weighted regression: it moves
  // probability, among the points tried, to where the exponential of the reward has it.
  std::vector<double> logits;
  std::vector<double> rewards;
  for (const Experience& trial : trials) {
    logits.push_back(logit(trial.point));
    rewards.push_back(trial.reward);
  }
  const std::vector<double> actual = softmax(std::move(logits));
  const std::vector<double> wanted = softmax(std::move(rewards));
  // Weights are drawn back to the inherited ones, so that a few lucky trials do not freeze the policy.
  constexpr double decay = 0.05;
  for (auto& [term, weight] : weights_) {
    const auto inherited = inherited_.find(term);
    weight += decay * ((inherited == inherited_.end() ? 0 : inherited->second) - weight);
  }
  const double rate = 2.5 / std::max(static_cast<double>(knobs_.size()), 4.0);
  for (std::size_t index = 0; index < trials.size(); ++index) {
    const double step = rate * (wanted[index] - actual[index]);
    for_each_term(trials[index].point,
                  [&](Term term, double strength) { weights_[term] += step * strength; });
  }
}

void Policy::recall(const Json& memory) {
  if (memory.at("policy") != memory_format || !memory.at("centres").is_array()) return;
  const Json& centres = memory.at("centres");
  std::vector<std::pair<double, std::size_t>> nearest;
  nearest.reserve(centres.size());
  for (std::size_t index = 0; index < centres.size(); ++index) {
    nearest.emplace_back(shape_distance(centres[index].at("shape").get<Sizes>(), shape_), index);
  }
  if (nearest.empty()) return;
  std::ranges::sort(nearest);
  std::vector<double> closeness(nearest.size());
  std::ranges::transform(nearest, closeness.begin(), [](const auto& centre) { return -centre.first; });
  const std::vector<double> shares = softmax(std::move(closeness));
  for (std::size_t place = 0; place < nearest.size(); ++place)
    inherit(centres[nearest[place].second], shares[place]);
  centres_ = centres;
}

void Policy::inherit(const Json& centre, double share) {
  for (const Json& weight : centre.at("weights")) {
    const auto first = number_of_.find(weight.at(0).get<std::string>());
    const auto second = number_of_.find(weight.at(1).get<std::string>());
    if (first == number_of_.end() || second == number_of_.end()) continue;
    inherited_[pair_of(first->second, second->second)] += share * weight.at(2).get<double>();
  }
  Point& habit = habits_.emplace_back(knobs_.size());
  for (const Json& label : centre.at("best")) {
    const auto number = number_of_.find(label.get<std::string>());
    if (number == number_of_.end()) continue;
    const std::size_t knob =
        std::ranges::upper_bound(first_number_, number->second) - first_number_.begin() - 1;
    habit[knob] = number->second - first_number_[knob];
  }
}

Json Policy::as_centre() const {
  Json centre = {{"shape", shape_}, {"best", Json::array()}, {"weights", Json::array()}};
  for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
    centre["best"].push_back(labels_[first_number_[knob] + (*most_rewarded_)[knob]]);
  }
  std::vector<std::pair<Term, double>> strongest(weights_.begin(), weights_.end());
  std::ranges::sort(strongest, {},
                    [](const auto& entry) { return std::pair(-std::abs(entry.second), entry.first); });
  strongest.resize(std::min(strongest.size(), most_weights_per_centre));
  for (const auto& [term, weight] : strongest) {
    centre["weights"].push_back(
        {labels_[term >> 32], labels_[static_cast<std::uint32_t>(term)], std::round(1000 * weight) / 1000});
  }
  return centre;
}

std::string Policy::merged_memory(std::string_view latest) const {
  const Json others = Policy(knobs_, shape_, latest).centres_;
  return with_own_centre(others.empty() ? centres_ : others);
}

std::string Policy::with_own_centre(const Json& others) const {
  Json centres = Json::array();
  for (const Json& centre : others) {
    if (!most_rewarded_ || centre.at("shape").get<Sizes>() != shape_) centres.push_back(centre);
  }
  if (most_rewarded_) centres.push_back(as_centre());
  while (centres.size() > most_centres) centres.erase(0);
  return dump({{"policy", memory_format}, {"centres", std::move(centres)}});
}

}  // namespace kf
