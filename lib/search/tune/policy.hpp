#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/json.hpp"
#include "kf/space.hpp"

namespace kf {

/// A softmax policy over points, given a shape. A point's logit is the sum of one weight for each of its knob
/// values and one for each pair of them. As a function of the shape, the weights are a normalized radial
/// basis network, with a centre at every shape that the policy was trained on.
class Policy {
 public:
  struct Experience {
    Point point;
    double reward = 0;
  };

  /// Memory that is damaged, or of another format, counts as none. `knobs` must outlive the policy.
  Policy(const std::vector<Knob>& knobs, Sizes shape, std::string_view memory);

  /// The points that the centres near this shape rewarded most, nearest first. They may be invalid here.
  const std::vector<Point>& habits() const { return habits_; }
  double logit(const Point& point) const;
  /// One step of the policy gradient at this shape, from trials sorted by falling reward.
  void reinforce(const std::vector<Experience>& trials);
  std::string memory() const { return with_own_centre(centres_); }
  std::string merged_memory(std::string_view latest) const;

 private:
  /// Two numbered knob values in one word; the same one twice stands for that value alone.
  using Term = std::uint64_t;
  using Weights = std::unordered_map<Term, double>;

  template <typename Visit>
  void for_each_term(const Point& point, Visit visit) const;
  void recall(const Json& memory);
  void inherit(const Json& centre, double share);
  Json as_centre() const;
  std::string with_own_centre(const Json& others) const;

  const std::vector<Knob>& knobs_;
  Sizes shape_;
  std::vector<std::uint32_t> first_number_;  ///< Of each knob's values.
  std::vector<std::string> labels_;          ///< "BLOCK=128" by number, which outlasts edits to the knobs.
  std::unordered_map<std::string, std::uint32_t> number_of_;
  Json centres_ = Json::array();  ///< As recalled, oldest first.
  std::vector<Point> habits_;
  Weights inherited_;
  Weights weights_;
  std::optional<Point> most_rewarded_;
};

}  // namespace kf
