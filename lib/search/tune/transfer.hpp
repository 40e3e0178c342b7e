#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "search/tune/prior_model.hpp"

namespace kf {

/// The priors' joint advice. Each counts by how closely it is related and how well it has foretold the
/// measurements so far.
class Transfer {
 public:
  /// `encoding` must outlive this.
  Transfer(const std::vector<Prior>& priors, const Space& space, const Sizes& sizes, const Encoding& encoding,
           Random& random);

  /// Shares out the trust anew, given the merits of the points measured here.
  void weigh(std::span<const Point> points, const Eigen::VectorXf& merits);
  /// Trends for a Gaussian process, one row for each point. The first is the consensus, about 0 at the
  /// priors' peak and less elsewhere. The others are each prior's dissent, so that disputed points are worth
  /// a trial.
  Eigen::MatrixXf advice(std::span<const Point> points);
  std::vector<GaussianProcess::Slope> typical_slopes() const;
  /// About `count` of the priors' fastest untried points, most from the most trusted.
  std::vector<Point> favourites(const History& history, std::size_t count) const;
  /// The fastest points of the most closely related priors, up to `count` distinct ones.
  std::vector<Point> champions(std::size_t count) const;

 private:
  struct Source {
    PriorModel model;
    double remoteness = 0;
    float trust = 0;  ///< The sources' sum to 1.
  };

  std::vector<Source> sources_;
};

}  // namespace kf
