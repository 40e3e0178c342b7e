#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

namespace kf {

/// Named problem sizes, such as {M: 4096, N: 1024}.
using Sizes = std::map<std::string, std::int64_t>;

/// A string is source text, such as a type name. Booleans are 0 and 1.
using KnobValue = std::variant<std::int64_t, double, std::string>;
using KnobValues = std::map<std::string, KnobValue>;

struct Knob {
  std::string name;
  std::vector<KnobValue> values;  ///< Distinct and in no particular order; the first is the default.
};

/// One index into `Knob::values` for each knob.
using Point = std::vector<std::uint32_t>;

using Random = std::mt19937_64;

struct SpaceSize {
  double valid = 0;  ///< A double, since products of knobs outgrow 64 bits.
  bool is_estimate = false;
};

/// The knob combinations that may be run. It may hold 10^11 points, so it is never a list.
/// One thread uses a space at a time.
class Space {
 public:
  virtual ~Space() = default;

  virtual const std::vector<Knob>& knobs() const = 0;
  virtual bool is_valid(const Point& point) const = 0;
  /// A valid point, close to uniformly drawn. Empty only if none could be found.
  virtual std::optional<Point> sample(Random& random) const = 0;
  /// Walks every valid point once, in a fixed order: the first if `previous` is empty, and empty at the end.
  virtual std::optional<Point> next(const std::optional<Point>& previous) const = 0;
  virtual SpaceSize size() const = 0;

  /// The valid points that differ from `point` in exactly one knob.
  virtual std::vector<Point> neighbours(const Point& point) const {
    std::vector<Point> found;
    for (std::size_t knob = 0; knob < point.size(); ++knob) {
      Point other = point;
      for (other[knob] = 0; other[knob] < knobs()[knob].values.size(); ++other[knob]) {
        if (other[knob] != point[knob] && is_valid(other)) found.push_back(other);
      }
    }
    return found;
  }
};

}  // namespace kf
