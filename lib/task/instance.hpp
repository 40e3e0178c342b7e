#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "task/task.hpp"

namespace kf {

struct ValueRange {
  double low = 0;
  double high = 0;
};

/// A buffer argument with every expression evaluated.
struct BufferSpec {
  std::string name;
  DataType type = DataType::f32;
  Access access = Access::in;
  std::vector<std::int64_t> dims;  ///< Outermost first; at most max_rank of them.
  std::optional<ValueRange> range;
  /// The written part, start inclusive and stop exclusive, for every axis. Empty if all of it is written.
  std::vector<std::int64_t> region_start, region_stop;
  Comparison compare;
  std::optional<Tolerance> tolerance;  ///< The argument's own, or the task's.

  static constexpr std::size_t max_rank = 8;
  std::int64_t count() const;
  std::int64_t bytes() const;
};

/// A task at particular sizes and scalar values.
struct Instance {
  Sizes sizes;
  Bindings scalars;
  std::vector<BufferSpec> buffers;  ///< In the task's order.
};

/// Scalars take their `value`. With `scalar_draw`, those that have a `range` take a random value in it
/// instead, often an end. Throws bad_input for a negative extent, an empty range, or a size that overflows.
Instance instantiate(const Task& task, const Sizes& sizes, Random* scalar_draw = nullptr);

KF_DECLARE_JSON(ValueRange);
KF_DECLARE_JSON(Tolerance);
KF_DECLARE_JSON(Comparison);
KF_DECLARE_JSON(BufferSpec);

}  // namespace kf
