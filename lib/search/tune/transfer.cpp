#include "search/tune/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "search/tune/merit.hpp"
#include "search/tune/shape_distance.hpp"

namespace kf {
namespace {

/// Each costs a prediction for every candidate point.
constexpr std::size_t most_sources = 12;
constexpr float negligible_trust = 0.02F;

/// Minus the logarithm of the trust that a prior deserves before anything is measured.
double remoteness_of(const Prior& prior, const Sizes& sizes) {
  const double sparseness = 4 / std::sqrt(static_cast<double>(prior.samples.size()) + 1);
  return 0.6 * shape_distance(prior.sizes, sizes) + (prior.same_device ? 0 : 1) +
         (prior.same_kernel ? 0 : 2) + sparseness;
}

}  // namespace

Transfer::Transfer(const std::vector<Prior>& priors, const Space& space, const Sizes& sizes,
                   const Encoding& encoding, Random& random) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(priors.size());
  for (std::size_t index = 0; index < priors.size(); ++index) {
    order.emplace_back(remoteness_of(priors[index], sizes), index);
  }
  std::ranges::sort(order);
  for (const auto& [remoteness, index] : order) {
    if (sources_.size() == most_sources) break;
    PriorModel model(priors[index], space, encoding, random);
    if (!model.is_empty()) sources_.push_back({std::move(model), remoteness});
  }
}

void Transfer::weigh(std::span<const Point> points, const Eigen::VectorXf& merits) {
  if (sources_.empty()) return;
  const Eigen::VectorXf actual = centred_unit(merits);
  // Neighbouring trials are far from independent, so each counts for less than one.
  const double evidence = 0.15 * std::max(static_cast<double>(points.size()) - 2, 0.0);
  Eigen::ArrayXd logs(sources_.size());
  for (Eigen::Index index = 0; index < logs.size(); ++index) {
    Source& source = sources_[index];
    const double agreement = std::clamp(centred_unit(source.model.scores(points)).dot(actual), 0.0F, 0.95F);
    logs[index] = -source.remoteness - evidence * std::log1p(-agreement * agreement);
  }
  Eigen::ArrayXd trust = (logs - logs.maxCoeff()).exp();
  trust = (trust < negligible_trust).select(0, trust);
  trust /= trust.sum();
  for (Eigen::Index index = 0; index < trust.size(); ++index)
    sources_[index].trust = static_cast<float>(trust[index]);
}

Eigen::MatrixXf Transfer::advice(std::span<const Point> points) {
  if (sources_.empty()) return Eigen::MatrixXf::Zero(std::ssize(points), 0);
  Eigen::MatrixXf columns = Eigen::MatrixXf::Zero(std::ssize(points), 1 + std::ssize(sources_));
  for (Eigen::Index column = 1; Source & source : sources_) {
    if (source.trust > 0) columns.col(column) = source.model.scores(points).array() - source.model.peak();
    columns.col(0) += source.trust * columns.col(column);
    ++column;
  }
  for (Eigen::Index column = 1; const Source& source : sources_) {
    columns.col(column) = std::sqrt(source.trust) * (columns.col(column) - columns.col(0));
    ++column;
  }
  return columns;
}

std::vector<GaussianProcess::Slope> Transfer::typical_slopes() const {
  if (sources_.empty()) return {};
  // Advice starts out trusted, but its slope is learned, and falls to nothing if the measurements disagree.
  // Less is expected of it where even the closest prior is further off than the same shape on another device.
  const auto closeness = static_cast<float>(std::exp(-std::max(sources_.front().remoteness - 1, 0.0)));
  std::vector<GaussianProcess::Slope> slopes = {{0.3F + 1.2F * closeness, 0.6F}};
  slopes.resize(1 + sources_.size(), {0, 2});
  return slopes;
}

std::vector<Point> Transfer::favourites(const History& history, std::size_t count) const {
  std::vector<Point> points;
  for (const Source& source : sources_) {
    const std::size_t end =
        points.size() + 1 + static_cast<std::size_t>(source.trust * static_cast<float>(count));
    for (const Point& point : source.model.favourites()) {
      if (points.size() == end) break;
      if (history.is_new(point)) points.push_back(point);
    }
  }
  return points;
}

std::vector<Point> Transfer::champions(std::size_t count) const {
  std::vector<Point> points;
  for (const Source& source : sources_) {
    if (points.size() == count || source.model.favourites().empty()) continue;
    const Point& champion = source.model.favourites().front();
    if (std::ranges::find(points, champion) == points.end()) points.push_back(champion);
  }
  return points;
}

}  // namespace kf
