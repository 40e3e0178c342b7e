#include "search/tune/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <utility>

#include "search/tune/chance.hpp"

namespace kf {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr float constant_variance = 0.5F;
constexpr float typical_noise = 0.005F;

/// The most probable variance of the process, given the squared length of `count` whitened targets.
float estimate_variance(float squares, Index count) {
  constexpr float prior_count = 3;
  return (squares + prior_count) / (static_cast<float>(count) + prior_count);
}

}  // namespace

GaussianProcess::GaussianProcess(const std::vector<float>& typical_weights, const std::vector<Slope>& slopes)
    : typical_logs_(typical_weights.size() + 1),
      slope_means_(slopes.size()),
      slope_variances_(slopes.size()) {
  for (Index index = 0; index < std::ssize(typical_weights); ++index) {
    typical_logs_[index] = std::log(typical_weights[index]);
  }
  typical_logs_.tail(1) = std::log(typical_noise);
  logs_ = typical_logs_;
  for (Index index = 0; index < std::ssize(slopes); ++index) {
    slope_means_[index] = slopes[index].mean;
    slope_variances_[index] = slopes[index].deviation * slopes[index].deviation;
  }
}

MatrixXf GaussianProcess::distances(const MatrixXf& left, const MatrixXf& right) const {
  const ArrayXf weights = logs_.exp();
  MatrixXf distance = MatrixXf::Zero(left.rows(), right.rows());
  for (Index other = 0; other < right.rows(); ++other) {
    for (Index feature = 0; feature < left.cols(); ++feature) {
      distance.col(other).array() +=
          weights[feature] * (left.col(feature).array() - right(other, feature)).abs().min(1.0F);
    }
  }
  return distance;
}

MatrixXf GaussianProcess::covariance(const MatrixXf& distance, const Inputs& left,
                                     const Inputs& right) const {
  MatrixXf result = (-distance.array()).exp() + constant_variance;
  result.noalias() += left.trends * (right.trends * slope_variances_.asDiagonal()).transpose();
  return result;
}

MatrixXf GaussianProcess::factorize(MatrixXf covariance) const {
  // Rounding can leave the matrix indefinite; more noise cures that.
  for (float noise = std::exp(logs_[logs_.size() - 1]) + 1e-4F; std::isfinite(noise); noise *= 10) {
    covariance.diagonal().array() += noise;
    const Eigen::LLT<MatrixXf> cholesky(covariance);
    if (cholesky.info() == Eigen::Success) return cholesky.matrixL();
  }
  return MatrixXf::Identity(covariance.rows(), covariance.cols());
}

ArrayXf GaussianProcess::likelihood_gradient(const Inputs& inputs, const VectorXf& targets) const {
  const Index count = targets.size();
  const MatrixXf features = inputs.features.topRows(count);
  const Inputs measured{features, inputs.trends.topRows(count)};
  const MatrixXf distance = distances(features, features);
  MatrixXf whitener = MatrixXf::Identity(count, count);
  factorize(covariance(distance, measured, measured)).triangularView<Eigen::Lower>().solveInPlace(whitener);
  const VectorXf whitened = whitener * (targets - measured.trends * slope_means_);
  const VectorXf coefficients = whitener.transpose() * whitened;
  // Twice the derivative of the log likelihood by each entry of the covariance.
  MatrixXf pull = coefficients * coefficients.transpose() / estimate_variance(whitened.squaredNorm(), count);
  pull.noalias() -= whitener.transpose() * whitener;

  ArrayXf gradient = ArrayXf::Zero(logs_.size());
  gradient.tail(1) = pull.trace() / 2;
  pull.array() *= (-distance.array()).exp();
  for (Index other = 1; other < count; ++other) {
    for (Index feature = 0; feature < features.cols(); ++feature) {
      const auto gaps =
          (features.col(feature).head(other).array() - features(other, feature)).abs().min(1.0F);
      gradient[feature] -= (pull.col(other).head(other).array() * gaps).sum();
    }
  }
  return gradient * logs_.exp();
}

void GaussianProcess::learn(const Inputs& inputs, const VectorXf& targets, int steps, Random& random) {
  if (targets.size() < 3) return;
  // The likelihood grows steeper with the data, so the steps must shrink.
  const float rate = 1 / (2 + static_cast<float>(targets.size()) / 12);
  constexpr float temperature = 0.3F;
  const float jitter = std::sqrt(2 * rate * temperature);
  for (int step = 0; step < steps; ++step) {
    // Each logarithm has a standard normal prior around its typical value.
    const ArrayXf gradient = likelihood_gradient(inputs, targets) - (logs_ - typical_logs_);
    if (!gradient.allFinite()) return;
    logs_ += (rate * gradient).min(0.5F).max(-0.5F);
    for (float& log : logs_) log += jitter * static_cast<float>(draw_normal(random));
  }
}

void GaussianProcess::condition(Inputs inputs, const VectorXf& targets) {
  known_ = std::move(inputs);
  factor_ = factorize(covariance(distances(known_.features, known_.features), known_, known_));
  const Index count = targets.size();
  const auto measured = std::as_const(factor_).topLeftCorner(count, count).triangularView<Eigen::Lower>();
  const VectorXf whitened = measured.solve(targets - known_.trends.topRows(count) * slope_means_);
  amplitude_ = std::sqrt(estimate_variance(whitened.squaredNorm(), count));
  coefficients_ = VectorXf::Zero(factor_.rows());
  coefficients_.head(count) = measured.transpose().solve(whitened);
}

GaussianProcess::Prediction GaussianProcess::predict(const Inputs& inputs) const {
  MatrixXf cross = covariance(distances(inputs.features, known_.features), inputs, known_);
  Prediction prediction{.mean = cross * coefficients_ + inputs.trends * slope_means_};
  factor_.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(cross);
  ArrayXf variance = (inputs.trends.cwiseAbs2() * slope_variances_).array() + 1 + constant_variance;
  for (Index known = 0; known < cross.cols(); ++known) variance -= cross.col(known).array().square();
  prediction.deviation = amplitude_ * variance.max(1e-6F).sqrt();
  return prediction;
}

ArrayXf GaussianProcess::predict_mean(const Inputs& inputs) const {
  return covariance(distances(inputs.features, known_.features), inputs, known_) * coefficients_ +
         inputs.trends * slope_means_;
}

}  // namespace kf
