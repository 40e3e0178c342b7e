#pragma once

#include <Eigen/Core>
#include <vector>

#include "kf/space.hpp"

namespace kf {

/// Regression with uncertainty. The covariance of two points falls with the weighted distance of their
/// features, and the weights are learned. Features that differ by 1 or more are wholly different, which
/// lets one stand for a category. The mean is a constant plus linear trends.
class GaussianProcess {
 public:
  /// One row for each point.
  struct Inputs {
    Eigen::MatrixXf features;
    Eigen::MatrixXf trends;
  };
  /// What is believed of one trend's slope before any data.
  struct Slope {
    float mean = 0;
    float deviation = 0;
  };
  struct Prediction {
    Eigen::ArrayXf mean;
    Eigen::ArrayXf deviation;
  };

  GaussianProcess(const std::vector<float>& typical_weights, const std::vector<Slope>& slopes);

  /// Moves the weights `steps` steps towards those that explain the targets. The steps are noisy (Langevin
  /// dynamics), so that few data do not settle on one explanation.
  void learn(const Inputs& inputs, const Eigen::VectorXf& targets, int steps, Random& random);
  /// Sets the data that predictions rest on. Rows of `inputs` beyond the targets are taken to turn out as
  /// predicted: they lessen the uncertainty around them and leave the mean alone.
  void condition(Inputs inputs, const Eigen::VectorXf& targets);

  Prediction predict(const Inputs& inputs) const;
  /// Much cheaper than `predict`.
  Eigen::ArrayXf predict_mean(const Inputs& inputs) const;

 private:
  Eigen::MatrixXf distances(const Eigen::MatrixXf& left, const Eigen::MatrixXf& right) const;
  Eigen::MatrixXf covariance(const Eigen::MatrixXf& distance, const Inputs& left, const Inputs& right) const;
  Eigen::MatrixXf factorize(Eigen::MatrixXf covariance) const;
  Eigen::ArrayXf likelihood_gradient(const Inputs& inputs, const Eigen::VectorXf& targets) const;

  Eigen::ArrayXf typical_logs_;  ///< The logarithms of the weights, then of the noise.
  Eigen::ArrayXf logs_;
  Eigen::VectorXf slope_means_;
  Eigen::VectorXf slope_variances_;

  Inputs known_;
  Eigen::MatrixXf factor_;  ///< The lower Cholesky factor of the covariance of `known_`.
  Eigen::VectorXf coefficients_;
  float amplitude_ = 1;
};

}  // namespace kf
