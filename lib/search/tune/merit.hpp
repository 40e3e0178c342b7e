#pragma once

#include <Eigen/Core>
#include <vector>

namespace kf {

/// The normal scores of the times' ranks, greater for faster. Equal times share a score.
Eigen::VectorXf rank_scores(const std::vector<double>& times);

/// What a model should predict in place of times: greater for faster, with mean 0 and deviation 1.
Eigen::VectorXf merits(const std::vector<double>& times);

/// With mean 0, and length 1 unless all values are equal.
Eigen::VectorXf centred_unit(const Eigen::VectorXf& values);

}  // namespace kf
