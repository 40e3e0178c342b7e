#include "worker/tolerance.hpp"

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

ToleranceBounds strict_bounds(DataType output) {
  const double epsilon = traits(output).epsilon;
  if (output == DataType::f64) return {1e-12, 1e-10, 1e-5};
  // The ceiling stays below 2^-12, the error of rounding one operand to f16 or tf32.
  if (output == DataType::f32) return {2e-5, 1e-4, 1e-2};
  if (output == DataType::f16) return {2 * epsilon, 4 * epsilon, 2e-2};
  if (output == DataType::bf16) return {2 * epsilon, 3 * epsilon, 6e-2};
  return {epsilon, epsilon, 2 * epsilon};
}

double policy_floor(DataType output, Precision precision) {
  if (precision == Precision::strict) return 0;
  if (output == DataType::f64) return precision == Precision::fast ? 1e-5 : 0;
  // tf32 keeps 10 bits, and may truncate both operands.
  return precision == Precision::fast ? 1e-2 : 5e-3;
}

}  // namespace

ToleranceBounds tolerance_bounds(DataType output, Precision precision) {
  if (!traits(output).is_float) return {};
  const ToleranceBounds strict = strict_bounds(output);
  const double floor = policy_floor(output, precision);
  return {std::max(strict.floor, floor), std::max(strict.ceiling, 2 * floor),
          std::max(strict.outer, 20 * floor)};
}

double reordering_error(DataType output, double terms, bool may_be_biased) {
  // Narrow outputs are accumulated in f32.
  const double rounding = traits(output == DataType::f64 ? output : DataType::f32).epsilon / 2;
  const double worst_case = terms * rounding;
  // Even random terms are rounded with a bias once the running sum dwarfs the smallest of them.
  return (8 * rounding * std::sqrt(terms)) + (may_be_biased ? worst_case / 2 : std::pow(worst_case, 1.5) / 4);
}

double underflow_slack(DataType output) {
  const DataTypeTraits& limits = traits(output);
  if (!limits.is_float) return 0;
  return limits.smallest < 1e-30 ? limits.smallest : 2 * limits.smallest * limits.epsilon;
}

}  // namespace kf
