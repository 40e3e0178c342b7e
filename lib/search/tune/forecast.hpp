#pragma once

#include <vector>

#include "kf/search_strategy.hpp"

namespace kf {

/// What a template's cost model says of some knob values. It need not name every knob.
struct Estimate {
  KnobValues knobs;
  double time_us = 0;
};

/// An earlier search of the same kernel on the same device, with the cost model's word on that shape.
struct Precedent {
  Prior prior;
  std::vector<Estimate> estimates;
};

struct Forecast {
  Point point;
  double time_us = 0;
};

/// The valid estimates, fastest first, after learning from the precedents where the cost model errs and how
/// best to set the knobs that it leaves out.
std::vector<Forecast> forecast(const Space& space, const Sizes& sizes, const std::vector<Estimate>& estimates,
                               const std::vector<Precedent>& precedents);

}  // namespace kf
