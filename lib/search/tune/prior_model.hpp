#pragma once

#include <Eigen/Core>
#include <span>
#include <unordered_map>
#include <vector>

#include "search/tune/encoding.hpp"
#include "search/tune/gaussian_process.hpp"
#include "search/tune/history.hpp"

namespace kf {

/// What one prior says of the points of the present space.
class PriorModel {
 public:
  /// `encoding` must outlive the model.
  PriorModel(const Prior& prior, const Space& space, const Encoding& encoding, Random& random);

  /// Whether none of its samples could be placed in the present space.
  bool is_empty() const { return measured_.empty(); }
  /// The fastest of its points that are valid here, fastest first.
  const std::vector<Point>& favourites() const { return favourites_; }
  /// Greater for faster: the normal score that each point's rank would have among the prior's samples.
  Eigen::VectorXf scores(std::span<const Point> points);
  /// A score that few of its samples reach.
  float peak() const { return peak_; }

 private:
  void fit(std::vector<Point> ranked, Random& random);
  GaussianProcess::Inputs inputs_for(std::span<const Point> points) const;

  const Encoding* encoding_;
  std::vector<bool> is_shared_;  ///< For each knob, whether the prior has it.
  std::unordered_map<Point, float, PointHash> measured_;
  std::unordered_map<Point, float, PointHash> predicted_;
  std::vector<Point> favourites_;
  GaussianProcess process_;
  float peak_ = 0;
};

}  // namespace kf
