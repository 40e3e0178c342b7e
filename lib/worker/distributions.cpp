#include "worker/distributions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace kf {
namespace {

constexpr double shrink_factor = 4;

/// Stress inputs stop shrinking at ordinary magnitudes.
double float_scale(Distribution distribution, DataType type, int shrink_steps) {
  const bool has_wide_range = traits(type).highest > 1e30;
  double scale = 1;
  if (distribution == Distribution::tiny) scale = has_wide_range ? 1e-4 : 0x1p-6;
  if (distribution == Distribution::large || distribution == Distribution::negative) scale = 100;
  if (distribution == Distribution::huge) scale = traits(type).bytes >= 4 ? 1e4 : 100;
  const double least = distribution == Distribution::heavy ? 0x1p-6 : std::min(scale, 1.0);
  return std::max(least, scale / std::pow(shrink_factor, shrink_steps));
}

/// Signed sums of the widest values must not overflow, since no kernel defines that. Unsigned ones may wrap.
ValueRange integer_range(Distribution distribution, DataType type) {
  const DataTypeTraits& limits = traits(type);
  double bound = 100;
  if (distribution == Distribution::tiny) bound = 1;
  if (distribution == Distribution::tied) bound = 2;
  if (distribution == Distribution::large) bound = 30000;
  if (distribution == Distribution::heavy)
    bound = limits.lowest == 0 ? limits.highest : std::exp2((8 * limits.bytes) - 7);
  if (distribution == Distribution::huge) bound = limits.bytes <= 2 ? 65535 : 1000;
  return {std::max(-bound, limits.lowest), std::min(bound, limits.highest)};
}

/// The ends of the range, moved inwards to values that the type holds.
ValueRange representable(ValueRange range, DataType type) {
  const DataTypeTraits& limits = traits(type);
  const auto inward = [&](double end, double direction) {
    end = std::clamp(end, limits.lowest, limits.highest);
    if (!limits.is_float) return direction > 0 ? std::ceil(end) : std::floor(end);
    const int code = static_cast<int>(type);
    const kf_u64 bits = kf_encode(code, end);
    if ((kf_decode(code, bits) - end) * direction >= 0) return kf_decode(code, bits);
    return kf_decode(code, end * direction > 0 ? bits + 1 : bits - 1);
  };
  const ValueRange inner{inward(range.low, 1), inward(range.high, -1)};
  return inner.low <= inner.high ? inner : range;
}

bool is_random_float(const CaseData& data, const BufferSpec& spec) {
  return spec.access != Access::out && traits(spec.type).is_float && !data.fixed.contains(spec.name);
}

/// The scale of the widest float input that has no range; 0 if there is none.
double leading_scale(const CaseData& data, int shrink_steps) {
  double scale = 0;
  for (const BufferSpec& spec : data.buffers) {
    if (is_random_float(data, spec) && !spec.range)
      scale = std::max(scale, float_scale(data.distribution, spec.type, shrink_steps));
  }
  return scale;
}

}  // namespace

kf_job fill_job(const CaseData& data, std::size_t index) {
  const BufferSpec& spec = data.buffers.at(index);
  const DataTypeTraits& limits = traits(spec.type);
  kf_job job{.action = KF_FILL, .type = static_cast<kf_i64>(spec.type), .count = spec.count()};
  job.seed = kf_mix(kf_mix(data.seed) + index);
  job.distribution = static_cast<kf_i64>(data.distribution);
  job.row = std::max<std::int64_t>(1, spec.dims.back());
  job.has_range = spec.range || !limits.is_float ? 1 : 0;
  job.scale = 1;
  ValueRange range{limits.lowest, limits.highest};
  if (spec.range) {
    range = representable(*spec.range, spec.type);
    if (data.distribution == Distribution::tiny) job.scale = 0x1p-10;
  } else if (limits.is_float) {
    job.scale = float_scale(data.distribution, spec.type, data.shrink_steps);
  } else {
    range = integer_range(data.distribution, spec.type);
    // The range already says how large; the values are spread over it, not piled on its ends.
    if (data.distribution == Distribution::large) job.distribution = KF_SIGNED;
  }
  job.low = range.low;
  job.high = range.high;
  return job;
}

bool can_shrink(const CaseData& data) {
  return leading_scale(data, data.shrink_steps + 1) < leading_scale(data, data.shrink_steps);
}

std::string describe_inputs(const CaseData& data) {
  const bool is_all_fixed = std::ranges::all_of(data.buffers, [&](const BufferSpec& spec) {
    return spec.access == Access::out || data.fixed.contains(spec.name);
  });
  if (is_all_fixed) return "the given inputs";
  const double scale = leading_scale(data, data.shrink_steps);
  const std::string scaled = scale == 0 || scale == 1 ? "" : fmt::format(" scaled x{:.3g}", scale);
  switch (data.distribution) {
    case Distribution::large:
    case Distribution::huge:
      return scaled.empty() ? "large inputs" : "inputs" + scaled;
    case Distribution::tiny:
      return scaled.empty() ? "tiny inputs" : "inputs" + scaled;
    case Distribution::tied:
      return "tied inputs";
    case Distribution::whole:
      return scale == 0 ? "inputs of two values" : "inputs of 1 and 2, with signs";
    case Distribution::negative:
      return scale == 0 ? "low inputs" : "negative inputs" + scaled;
    case Distribution::positive:
      return scale == 0 ? "high inputs" : "positive inputs";
    case Distribution::heavy:
      return "heavy-tailed inputs" + scaled;
    case Distribution::spiked:
      return "inputs with spikes at the ends of rows";
    default:
      return "random inputs";
  }
}

}  // namespace kf
