#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <span>
#include <vector>

#include "search/tune/gaussian_process.hpp"
#include "search/tune/knob_scale.hpp"

namespace kf {

/// Describes points to a Gaussian process, with what is usually true of kernels as its starting belief.
/// The numbers in it were fitted on measured spaces; docs/search.md says which.
class Encoding {
 public:
  explicit Encoding(const std::vector<Knob>& knobs);

  /// Points with close features tend to take similar times. One row for each point.
  Eigen::MatrixXf features(std::span<const Point> points) const;
  /// How much each feature is expected to matter, before anything is measured.
  const std::vector<float>& typical_weights() const { return typical_weights_; }

  /// Quantities with which speed tends to rise or fall across the whole space. One row for each point.
  Eigen::MatrixXf trends(std::span<const Point> points) const;
  static std::vector<GaussianProcess::Slope> typical_slopes();

 private:
  /// A number for each value of one knob.
  struct Table {
    std::size_t knob = 0;
    std::vector<float> by_value;
  };

  void add_knob(std::size_t index, const Knob& knob);
  static Eigen::VectorXf sum(std::span<const Table> tables, std::span<const Point> points);

  std::vector<Table> features_;
  std::vector<float> typical_weights_;
  std::vector<Table> uneven_costs_;
  std::vector<Table> offsets_;  ///< From the middle of each ordered knob's range.
  std::vector<Table> extremes_;
};

}  // namespace kf
