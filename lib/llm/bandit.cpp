#include "llm/bandit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace kf {

void Bandit::note_question(const std::string& id, std::size_t model) {
  const auto [position, is_new] = positions_.try_emplace(id, pulls_.size());
  if (is_new) pulls_.emplace_back();
  pulls_[position->second].model = model;
}

void Bandit::reward(const std::string& id, double worth) {
  if (const auto position = positions_.find(id); position != positions_.end())
    pulls_[position->second].worth = worth > 0 ? std::min(worth, 1.0) : 0;
}

std::vector<std::size_t> Bandit::ranking(std::size_t model_count) const {
  constexpr double fading = 0.98;
  // UCB1's factor of 2 would spend a budget of a few dozen calls on exploring alone.
  constexpr double exploration = 0.15;
  std::vector<double> counts(model_count);
  std::vector<double> sums(model_count);
  double weight = 1;
  for (std::size_t index = pulls_.size(); index-- > 0; weight *= fading) {
    counts[pulls_[index].model] += weight;
    sums[pulls_[index].model] += weight * pulls_[index].worth;
  }
  const double total = std::accumulate(counts.begin(), counts.end(), 1.0);
  const auto bound = [&](std::size_t model) {
    if (counts[model] == 0) return std::numeric_limits<double>::infinity();
    return (sums[model] / counts[model]) + std::sqrt(exploration * std::log(total) / counts[model]);
  };
  std::vector<std::size_t> models(model_count);
  std::iota(models.begin(), models.end(), 0);
  std::ranges::stable_sort(models, std::greater(), bound);
  return models;
}

}  // namespace kf
