#pragma once

#include <functional>
#include <vector>

#include "task/task.hpp"
#include "worker/protocol.hpp"

namespace kf {

/// One set of inputs to try a candidate on.
struct Case {
  Sizes sizes;
  std::uint64_t seed = 0;
  Distribution distribution = Distribution::signed_values;
  bool varies_scalars = false;
  Placement placement = Placement::guard_end;
  bool is_essential = true;  ///< It has first call on the builds of a kernel that compiles its sizes in.
  bool is_giant = false;     ///< It has more than 2^31 elements.
};

/// How much checking a candidate has earned.
enum class Depth : std::uint8_t {
  simulator,  ///< For a sanitizer that interprets each instruction: two very small cases.
  longest,    ///< For a memory checker: each size at its largest, where fixed arrays overflow.
  trial,      ///< Every trial: two small cases.
  leader,     ///< A would-be leader: every distribution and kind of size.
  winner,     ///< That, and more of it at full size.
};

/// Whether the task, the candidate and the reference all take these sizes.
using SizeFilter = std::function<bool(const Sizes&)>;

struct CasePlanRequest {
  const Task& task;
  const Sizes& shape;
  SizeFilter accepts;
  Depth depth = Depth::trial;
  std::uint64_t seed = 0;
  bool is_reference_slow = false;
  std::int64_t giant_bytes = 0;  ///< The memory that a case past 32-bit indices may take; 0 for no such case.
};

/// The cheapest cases come first. The same request always gives the same cases.
std::vector<Case> plan_cases(const CasePlanRequest& request);

/// The sizes that checks may change, with their ranges.
std::map<std::string, SizeRange> free_sizes(const Task& task);
/// The accepted sizes nearest to `wanted`, found by moving from `accepted` one size at a time.
Sizes nearest_sizes(const Task& task, Sizes accepted, const Sizes& wanted, const SizeFilter& accepts);
/// Reference files hold the answer for the scalars' own values alone.
bool can_vary_scalars(const Task& task);
bool has_random_inputs(const Task& task);

}  // namespace kf
