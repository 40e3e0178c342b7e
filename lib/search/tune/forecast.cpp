#include "search/tune/forecast.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "search/tune/knob_scale.hpp"
#include "search/tune/shape_distance.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

// Deviations of the logarithm of a time, and distances for each doubling, as seen in GEMM searches on Hopper.
constexpr double model_error = 0.1;
constexpr double unmodelled_effect = 0.03;
constexpr double timing_noise = 0.01;
constexpr double distance_per_size_doubling = 0.4;
constexpr double distance_per_knob_doubling = 0.45;

/// What a knob must be expected to gain before it leaves its default. Some values have cliffs.
constexpr double price_of_a_change = 0.008;
/// For knob values that have failed on other shapes, and never worked.
constexpr double price_of_failing = 2;
constexpr std::size_t most_samples_per_precedent = 48;

/// A Gaussian process for the logarithm of measured over estimated time. It is the sum of an error that
/// varies smoothly with the shape and the modelled knobs, and an effect for each other knob's value.
class Correction {
 public:
  Correction(const std::vector<Knob>& knobs, const Sizes& sizes, const std::vector<Estimate>& estimates,
             const std::vector<Precedent>& precedents)
      : knobs_(knobs), shapes_{sizes} {
    for (const Knob& knob : knobs) {
      is_modelled_.push_back(std::ranges::any_of(
          estimates, [&](const Estimate& estimate) { return estimate.knobs.contains(knob.name); }));
      std::vector<double>& places = places_.emplace_back();
      for (const KnobValue& value : knob.values)
        places.push_back(std::asinh(as_number(value).value_or(2.0 * places.size())) / std::numbers::ln2);
    }
    for (const Precedent& precedent : precedents) add(precedent);
    shape_gaps_ = Eigen::MatrixXd::NullaryExpr(std::ssize(shapes_), std::ssize(shapes_), [&](int i, int j) {
      return distance_per_size_doubling * shape_distance(shapes_[i], shapes_[j]);
    });
    const Eigen::Index count = std::ssize(rows_);
    Eigen::MatrixXd covariances(count, count);
    Eigen::VectorXd errors(count);
    for (Eigen::Index i = 0; i < count; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) covariances(i, j) = covariance(rows_[i], rows_[j]);
      covariances(i, i) += rows_[i].noise * rows_[i].noise;
      errors[i] = rows_[i].error;
    }
    if (count > 0) coefficients_ = covariances.llt().solve(errors);
  }

  bool is_modelled(std::size_t knob) const { return is_modelled_[knob]; }

  double at(const Point& point) const {
    const Row here{.point = point};
    double sum = 0;
    for (Eigen::Index i = 0; i < coefficients_.size(); ++i)
      sum += coefficients_[i] * covariance(here, rows_[i]);
    return sum;
  }

 private:
  struct Row {
    Point point;
    Eigen::Index shape = 0;
    double error = 0;
    double noise = 0;
  };

  void add(const Precedent& precedent) {
    shapes_.push_back(precedent.prior.sizes);
    double best_us = std::numeric_limits<double>::infinity();
    for (const Prior::Sample& sample : precedent.prior.samples)
      if (sample.time_us > 0.0) best_us = std::min(best_us, *sample.time_us);
    const std::size_t end = rows_.size() + most_samples_per_precedent;
    for (const Prior::Sample& sample : precedent.prior.samples) {
      const auto estimate = std::ranges::find_if(precedent.estimates, [&](const Estimate& each) {
        return each.time_us > 0 && std::ranges::includes(sample.knobs, each.knobs);
      });
      const std::optional<Point> point = find_point(knobs_, sample.knobs);
      if (rows_.size() == end || !point || !(sample.time_us > 0.0) || estimate == precedent.estimates.end())
        continue;
      // A trial far behind its shape's best fell off some cliff, which says little about good points.
      rows_.push_back({*point, std::ssize(shapes_) - 1, std::log(*sample.time_us / estimate->time_us),
                       timing_noise + (0.15 * std::log(*sample.time_us / best_us))});
    }
  }

  double covariance(const Row& left, const Row& right) const {
    const double shape_gap = shape_gaps_(left.shape, right.shape);
    double squares = shape_gap * shape_gap;
    double shared_changes = 0;
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      const std::vector<double>& places = places_[knob];
      const double gap = distance_per_knob_doubling * (places[left.point[knob]] - places[right.point[knob]]);
      if (is_modelled_[knob]) {
        squares += gap * gap;
      } else if (left.point[knob] != 0 && left.point[knob] == right.point[knob]) {
        shared_changes += 1;
      }
    }
    const double closeness = std::exp(-std::sqrt(squares));
    return (model_error * model_error * (closeness + std::exp(-shape_gap) + 1)) +
           (unmodelled_effect * unmodelled_effect * shared_changes * (0.3 + (0.7 * closeness)));
  }

  const std::vector<Knob>& knobs_;
  std::vector<bool> is_modelled_;
  std::vector<std::vector<double>> places_;  ///< Of each knob's values, in doublings.
  std::vector<Sizes> shapes_;                ///< The present one first.
  Eigen::MatrixXd shape_gaps_;
  std::vector<Row> rows_;
  Eigen::VectorXd coefficients_;
};

bool has_only_failed(const Estimate& estimate, const std::vector<Precedent>& precedents) {
  bool has_failed = false;
  for (const Precedent& precedent : precedents) {
    for (const Prior::Sample& sample : precedent.prior.samples) {
      if (!std::ranges::includes(sample.knobs, estimate.knobs)) continue;
      if (sample.time_us) return false;
      has_failed = true;
    }
  }
  return has_failed;
}

/// Gives each knob that the cost model leaves out the value that is expected to be fastest.
Point complete(Point point, const Space& space, const Correction& correction) {
  for (std::size_t knob = 0; knob < point.size(); ++knob) {
    if (correction.is_modelled(knob)) continue;
    double least = correction.at(point) - price_of_a_change;
    Point other = point;
    for (other[knob] = 1; other[knob] < space.knobs()[knob].values.size(); ++other[knob]) {
      const double expected = correction.at(other);
      if (expected >= least || !space.is_valid(other)) continue;
      least = expected;
      point[knob] = other[knob];
    }
  }
  return point;
}

}  // namespace

std::vector<Forecast> forecast(const Space& space, const Sizes& sizes, const std::vector<Estimate>& estimates,
                               const std::vector<Precedent>& precedents) {
  const Correction correction(space.knobs(), sizes, estimates, precedents);
  std::vector<Forecast> forecasts;
  for (const Estimate& estimate : estimates) {
    const std::optional<Point> plain = find_point(space.knobs(), estimate.knobs);
    if (!plain || !space.is_valid(*plain)) continue;
    const double time_us = estimate.time_us * (has_only_failed(estimate, precedents) ? price_of_failing : 1);
    forecasts.push_back({*plain, time_us * std::exp(correction.at(*plain))});
    const Point point = complete(*plain, space, correction);
    const int changes =
        std::inner_product(point.begin(), point.end(), plain->begin(), 0, std::plus(), std::not_equal_to());
    if (changes > 0)
      forecasts.push_back({point, time_us * std::exp(correction.at(point) + (changes * price_of_a_change))});
  }
  std::ranges::stable_sort(forecasts, {}, &Forecast::time_us);
  return forecasts;
}

}  // namespace kf
