#include "task/instance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "task/scalar.hpp"

namespace kf {
namespace {

std::vector<std::int64_t> evaluate_dims(const Argument& argument, const Bindings& sizes) {
  std::vector<std::int64_t> dims;
  std::int64_t bytes = traits(argument.type).bytes;
  for (const Expression& extent : argument.shape) {
    dims.push_back(evaluate_count(extent, sizes));
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(dims.back(), 1), &bytes)) {
      extent.fail(fmt::format("the size of {} in bytes overflows 64 bits", argument.name), sizes);
    }
  }
  return dims;
}

/// Narrowed to what the type can hold.
ValueRange evaluate_range(const Argument& argument, const Bindings& sizes) {
  const DataTypeTraits& type = traits(argument.type);
  const ValueRange given{argument.range->low.number(sizes), argument.range->high.number(sizes)};
  ValueRange range{std::max(given.low, type.lowest), std::min(given.high, type.highest)};
  if (!type.is_float) range = {std::ceil(range.low), std::floor(range.high)};
  if (range.low > range.high) {
    argument.range->high.fail(fmt::format("the range [{}, {}] of {} holds no {} value", given.low, given.high,
                                          argument.name, type.name),
                              sizes);
  }
  return range;
}

/// As a Python slice: negative positions count from the end, and all are clipped to the axis.
std::int64_t slice_position(const std::optional<Expression>& position, std::int64_t fallback,
                            std::int64_t extent, const Bindings& sizes) {
  const std::int64_t index = position ? position->integer(sizes) : fallback;
  return std::clamp<std::int64_t>(index < 0 ? index + extent : index, 0, extent);
}

BufferSpec instantiate_buffer(const Task& task, const Argument& argument, const Bindings& sizes) {
  BufferSpec spec;
  spec.name = argument.name;
  spec.type = argument.type;
  spec.access = argument.access;
  spec.dims = evaluate_dims(argument, sizes);
  // A buffer without elements needs no values: [0, N - 1] is fine for it at N = 0.
  if (argument.range && spec.count() > 0) spec.range = evaluate_range(argument, sizes);
  for (std::size_t axis = 0; !argument.region.empty() && axis < spec.dims.size(); ++axis) {
    const Argument::Slice slice = axis < argument.region.size() ? argument.region[axis] : Argument::Slice{};
    const std::int64_t extent = spec.dims[axis];
    spec.region_start.push_back(slice_position(slice.start, 0, extent, sizes));
    spec.region_stop.push_back(
        std::max(slice_position(slice.stop, extent, extent, sizes), spec.region_start.back()));
  }
  spec.compare = argument.compare;
  // Loosening a task's floats must not loosen its indices.
  spec.tolerance = argument.tolerance || !traits(spec.type).is_float ? argument.tolerance : task.tolerance;
  return spec;
}

Value draw_scalar(DataType type, ValueRange range, Random& random) {
  // Half of the draws are ends, where mistakes gather.
  const std::uint64_t choice = random() % 4;
  const double fraction =
      choice < 2 ? static_cast<double>(choice) : std::generate_canonical<double, 53>(random);
  const double value = std::clamp(std::lerp(range.low, range.high, fraction), range.low, range.high);
  if (traits(type).is_float) return {value};
  return {static_cast<std::int64_t>(std::min(std::round(value), traits(DataType::i64).highest))};
}

}  // namespace

std::int64_t BufferSpec::count() const {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, std::multiplies());
}

std::int64_t BufferSpec::bytes() const {
  return count() * traits(type).bytes;
}

Instance instantiate(const Task& task, const Sizes& sizes, Random* scalar_draw) {
  const Bindings bindings = to_bindings(sizes);
  Instance instance{sizes, {}, {}};
  for (const Argument& argument : task.arguments) {
    if (!argument.is_scalar()) {
      instance.buffers.push_back(instantiate_buffer(task, argument, bindings));
      continue;
    }
    Value value = evaluate_scalar(argument.value.value(), argument.type, bindings);
    if (argument.range) {
      const ValueRange range = evaluate_range(argument, bindings);
      if (scalar_draw != nullptr) value = draw_scalar(argument.type, range, *scalar_draw);
    }
    instance.scalars.emplace(argument.name, std::move(value));
  }
  return instance;
}

KF_DEFINE_JSON(ValueRange, low, high);
KF_DEFINE_JSON(Tolerance, rtol, atol);
KF_DEFINE_JSON(Comparison, enabled, count_buffer, count_index, any_order, with);
KF_DEFINE_JSON(BufferSpec, name, type, access, dims, range, region_start, region_stop, compare, tolerance);

}  // namespace kf
