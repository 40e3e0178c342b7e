#pragma once

#include <functional>
#include <vector>

#include "kf/profiler.hpp"

// Energy from a counter that moves only a few times a second.
namespace kf {

/// A running total at a moment: joules, or finished runs.
struct RunningTotal {
  double time_s = 0;
  double total = 0;
};

struct EnergyUse {
  double power_w = 0;
  double period_us = 0;  ///< From one run to the next.
  double total_uj = 0;   ///< Of one run.
  double above_idle_uj = 0;
  double spread = 0;  ///< Between the windows: the range over the median.
};

/// The median of five windows. Each starts and ends at one of `ticks`, the moments at which the counter
/// moved, since a reading between two of them is stale. Throws Error(missing) if too few fall within `runs`.
EnergyUse estimate_energy(std::vector<RunningTotal> ticks, const std::vector<RunningTotal>& runs,
                          double idle_w);

/// Gives the joules used so far. It is called from another thread.
using EnergyCounter = std::function<double()>;

/// The power with nothing running. It takes a second.
double measure_idle_power(const EnergyCounter& counter);
/// Runs the candidate back to back: until its power is steady, and then for two seconds.
EnergyUse measure_energy(const EnergyCounter& counter, Replay& replay, double idle_w);

}  // namespace kf
