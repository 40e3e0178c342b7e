#pragma once

#include <memory>
#include <string>

#include "worker/harness.hpp"
#include "worker/poison.hpp"
#include "worker/protocol.hpp"

namespace kf {

/// One buffer argument of a case, with what is needed to judge it.
struct Tensor {
  bool is_input() const { return spec.access != Access::out; }
  bool is_written() const { return spec.access != Access::in; }
  bool is_compared() const { return is_written() && spec.compare.enabled; }
  /// Whether the tolerance is kf's to choose.
  bool is_calibrated() const { return is_compared() && traits(spec.type).is_float && !spec.tolerance; }

  /// KF_SUMMARIZE or KF_COMPARE, for a run that began with `poison`.
  kf_job job(int action, Poison poison) const;
  /// Such as "y[3, 1023]".
  std::string element_name(std::int64_t index) const;
  std::string element_text(Buffer& buffer, std::int64_t index) const;

  BufferSpec spec;
  std::unique_ptr<Buffer> data;      ///< What kernels get.
  std::unique_ptr<Buffer> pristine;  ///< An in-place argument before any run.
  std::unique_ptr<Buffer> expected;  ///< Sealed while a kernel runs.
  std::uint64_t checksum = 0;        ///< Of a read-only input.
  std::int64_t valid_count = 0;      ///< How many leading elements are compared.
  kf_totals summary{};               ///< Of the expected values.
  std::int64_t extremes = 0;         ///< See Fixture::extreme_count.
  double typical = 0;                ///< Their typical magnitude.
  double cutoff = 0;       ///< Where their sentinels begin, such as the -1e30 of a mask; 0 if there are none.
  double limit = 0;        ///< See ToleranceBounds.
  double sensitivity = 0;  ///< How far rounding the inputs moves the output, in the limit's terms.
};

}  // namespace kf
