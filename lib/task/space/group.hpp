#pragma once

#include <memory>

#include "task/space/walk.hpp"

namespace kf::space {

/// The valid values of knobs that constraints tie together. Methods touch only those knobs of a point.
class Group {
 public:
  virtual ~Group() = default;

  /// The other methods need this to be above 0.
  virtual SpaceSize size() const = 0;
  virtual void sample(Random& random, Point& point) const = 0;
  virtual void first(Point& point) const = 0;
  /// False, with the values unspecified, after the last.
  virtual bool advance(Point& point) const = 0;
};

/// Counts exactly, and samples uniformly. Null if that takes more than `work`, in Checker's units.
std::unique_ptr<Group> count_group(const Walk& walk, std::uint64_t work);

/// Estimates the count from random descents that take about `work` in all. It is 0 if none succeeded.
std::unique_ptr<Group> estimate_group(const Walk& walk, std::uint64_t work);

}  // namespace kf::space
