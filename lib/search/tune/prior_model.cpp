#include "search/tune/prior_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "search/tune/chance.hpp"
#include "search/tune/knob_scale.hpp"
#include "search/tune/merit.hpp"

namespace kf {
namespace {

constexpr std::size_t most_favourites = 128;
constexpr std::size_t most_fitted_samples = 96;
constexpr std::size_t most_cached_predictions = 20'000;
constexpr double failed_time = std::numeric_limits<double>::infinity();

struct PlacedSample {
  Point point;
  std::size_t moved_knobs = 0;  ///< Those whose value had to be replaced by the nearest one.
  double time_us = failed_time;
};

/// Finds the point of the present space that comes closest to a prior's sample.
class SamplePlacer {
 public:
  explicit SamplePlacer(const std::vector<Knob>& knobs) : knobs_(knobs), nearest_(knobs.size()) {}

  /// Knobs that the sample lacks take their default. Empty if it has a category that the space lacks.
  std::optional<PlacedSample> place(const Prior::Sample& sample) {
    PlacedSample placed{.point = Point(knobs_.size())};
    if (sample.time_us > 0.0) placed.time_us = *sample.time_us;
    for (std::size_t knob = 0; knob < knobs_.size(); ++knob) {
      const auto given = sample.knobs.find(knobs_[knob].name);
      if (given == sample.knobs.end()) continue;
      const auto [entry, is_new] = nearest_[knob].try_emplace(given->second);
      if (is_new) entry->second = find_nearest(knobs_[knob].values, given->second);
      if (!entry->second) return std::nullopt;
      placed.point[knob] = *entry->second;
      placed.moved_knobs += knobs_[knob].values[*entry->second] == given->second ? 0 : 1;
    }
    return placed;
  }

  bool has_seen(std::size_t knob) const { return !nearest_[knob].empty(); }

 private:
  static std::optional<std::uint32_t> find_nearest(const std::vector<KnobValue>& values,
                                                   const KnobValue& wanted) {
    std::optional<std::uint32_t> nearest;
    double least = std::numeric_limits<double>::infinity();
    for (std::uint32_t index = 0; index < values.size(); ++index) {
      if (values[index] == wanted) return index;
      if (!as_number(values[index]) || !as_number(wanted)) continue;
      const double gap = std::abs(std::asinh(*as_number(values[index])) - std::asinh(*as_number(wanted)));
      if (gap < least) {
        least = gap;
        nearest = index;
      }
    }
    return nearest;
  }

  const std::vector<Knob>& knobs_;
  std::vector<std::map<KnobValue, std::optional<std::uint32_t>>> nearest_;
};

/// Of samples that fall on one point, keeps the one that fits best and then the fastest. Sorts by time.
void keep_distinct(std::vector<PlacedSample>& samples) {
  std::ranges::sort(samples, {}, [](const PlacedSample& sample) {
    return std::tie(sample.point, sample.moved_knobs, sample.time_us);
  });
  samples.erase(std::ranges::unique(samples, {}, &PlacedSample::point).begin(), samples.end());
  std::ranges::stable_sort(samples, {}, &PlacedSample::time_us);
}

}  // namespace

PriorModel::PriorModel(const Prior& prior, const Space& space, const Encoding& encoding, Random& random)
    : encoding_(&encoding), process_(encoding.typical_weights(), {}) {
  SamplePlacer placer(space.knobs());
  std::vector<PlacedSample> samples;
  for (const Prior::Sample& sample : prior.samples) {
    if (std::optional<PlacedSample> placed = placer.place(sample)) samples.push_back(std::move(*placed));
  }
  for (std::size_t knob = 0; knob < space.knobs().size(); ++knob) is_shared_.push_back(placer.has_seen(knob));
  if (std::ranges::count(is_shared_, true) == 0) return;
  keep_distinct(samples);

  std::vector<double> times(samples.size());
  std::ranges::transform(samples, times.begin(), &PlacedSample::time_us);
  const Eigen::VectorXf ranks = rank_scores(times);
  std::vector<Point> ranked;
  for (Eigen::Index index = 0; index < ranks.size(); ++index) {
    Point& point = samples[index].point;
    measured_.emplace(point, ranks[index]);
    if (favourites_.size() < most_favourites && times[index] != failed_time && space.is_valid(point)) {
      favourites_.push_back(point);
    }
    ranked.push_back(std::move(point));
  }
  fit(std::move(ranked), random);
}

void PriorModel::fit(std::vector<Point> ranked, Random& random) {
  // The fastest samples place the peak, and a draw from the rest gives the lie of the land.
  for (std::size_t index = most_fitted_samples * 2 / 5; index < std::min(most_fitted_samples, ranked.size());
       ++index) {
    std::swap(ranked[index], ranked[index + draw_below(random, ranked.size() - index)]);
  }
  ranked.resize(std::min(ranked.size(), most_fitted_samples));
  const GaussianProcess::Inputs inputs = inputs_for(ranked);
  Eigen::VectorXf targets(ranked.size());
  for (Eigen::Index row = 0; row < targets.size(); ++row) targets[row] = measured_.at(ranked[row]);
  process_.learn(inputs, targets, 8, random);
  process_.condition(inputs, targets);
  if (!ranked.empty()) peak_ = 0.7F * targets[0];
}

GaussianProcess::Inputs PriorModel::inputs_for(std::span<const Point> points) const {
  return {encoding_->features(points), Eigen::MatrixXf(points.size(), 0)};
}

Eigen::VectorXf PriorModel::scores(std::span<const Point> points) {
  if (predicted_.size() > most_cached_predictions) predicted_.clear();
  Eigen::VectorXf result(points.size());
  std::vector<Point> unknown;
  std::vector<Eigen::Index> unknown_rows;
  Point point;
  for (Eigen::Index row = 0; row < result.size(); ++row) {
    point = points[row];
    for (std::size_t knob = 0; knob < point.size(); ++knob) point[knob] = is_shared_[knob] ? point[knob] : 0;
    if (const auto predicted = predicted_.find(point); predicted != predicted_.end()) {
      result[row] = predicted->second;
    } else {
      unknown.push_back(point);
      unknown_rows.push_back(row);
    }
  }
  if (unknown.empty()) return result;
  const Eigen::ArrayXf means = process_.predict_mean(inputs_for(unknown));
  for (Eigen::Index index = 0; index < means.size(); ++index) {
    float score = means[index];
    // The smooth part of a prior carries over better than its single measurements, with their cliffs.
    if (const auto measured = measured_.find(unknown[index]); measured != measured_.end()) {
      score += 0.25F * (measured->second - score);
    }
    result[unknown_rows[index]] = score;
    predicted_.emplace(std::move(unknown[index]), score);
  }
  return result;
}

}  // namespace kf
