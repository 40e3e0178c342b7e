#pragma once

#include "base/json.hpp"
#include "profile/metrics.hpp"

// Stage one: what limits a kernel, and how far it is from the limit.
namespace kf {

constexpr std::string_view unknown_bound = "unknown";

/// "compute-bound", "memory-bound", "latency-bound", "mixed", or unknown_bound.
std::string bound_of(const Metrics& metrics);
/// The kernel's place and the ceilings. What is not known is null.
Json describe_roofline(const Metrics& metrics);
/// The same in a few sentences.
std::string summarize_roofline(const Metrics& metrics);

}  // namespace kf
