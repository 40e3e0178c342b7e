#include "profile/measurements.hpp"

#include <cmath>

#include "base/error.hpp"

namespace kf {
namespace {

void drop_unfinite(Readings& readings) {
  std::erase_if(readings.metrics, [&](const auto& metric) {
    if (!std::isfinite(metric.second)) readings.unknown[metric.first] = "the profiler gave no number for it";
    return !std::isfinite(metric.second);
  });
}

}  // namespace

Collected collect_from(Profiler& profiler, const ProfileSubject& subject) {
  Collected collected{std::string(profiler.name())};
  try {
    collected.report = profiler.collect(subject);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    collected.problem = error.what();
  }
  drop_unfinite(collected.report.run);
  for (Readings& launch : collected.report.launches) drop_unfinite(launch);
  return collected;
}

KF_DEFINE_JSON(Readings, metrics, unknown, places);
KF_DEFINE_JSON(ProfilerReport, run, launches);
KF_DEFINE_JSON(ProfiledLaunch, kernel, symbol, grid, block, shared_bytes, repeat);
KF_DEFINE_JSON(Collected, profiler, problem, report);
KF_DEFINE_JSON(Measurements, launches, sources);

}  // namespace kf
