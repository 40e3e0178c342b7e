#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "search/tune/encoding.hpp"
#include "search/tune/gaussian_process.hpp"
#include "search/tune/history.hpp"
#include "search/tune/transfer.hpp"

namespace kf {

/// Predicts how much a trial would gain: one model for speed, and one for the chance of failure.
class Surrogate {
 public:
  Surrogate(const Space& space, const Sizes& sizes, const std::vector<Prior>& priors, Random& random);
  Surrogate(const Surrogate&) = delete;
  Surrogate& operator=(const Surrogate&) = delete;

  /// Takes in the results so far. Points that still run count as known, which keeps a batch apart.
  void update(const History& history, Random& random);
  /// Each point's expected improvement, up to a common factor. `boldness` scales the model's uncertainty.
  Eigen::ArrayXd promise(std::span<const Point> points, float boldness);

  const Transfer& transfer() const { return transfer_; }

 private:
  int learning_steps(std::size_t results, std::size_t modelled);
  GaussianProcess::Inputs speed_inputs(std::span<const Point> points);
  GaussianProcess::Inputs failure_inputs(std::span<const Point> points) const;

  Encoding encoding_;
  Transfer transfer_;
  std::vector<GaussianProcess> speeds_;  ///< Alike, but each with its own guess at the weights.
  GaussianProcess failure_;
  bool has_failures_ = false;
  float best_merit_ = 0;
  std::size_t learned_from_ = 0;  ///< The number of results when the weights last moved.
};

}  // namespace kf
