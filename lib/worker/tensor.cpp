#include "worker/tensor.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "worker/tolerance.hpp"

namespace kf {

kf_job Tensor::job(int action, Poison poison) const {
  kf_job job{.action = action, .type = static_cast<kf_i64>(spec.type), .count = valid_count};
  job.rank = std::ssize(spec.region_start);
  std::ranges::copy(spec.dims, job.dims);
  std::ranges::copy(spec.region_start, job.start);
  std::ranges::copy(spec.region_stop, job.stop);
  job.poison = poison_bits(poison, spec.type);
  job.cutoff = cutoff;
  job.has_initial = pristine ? 1 : 0;
  if (spec.tolerance) {
    job.rtol = spec.tolerance->rtol;
    job.atol = spec.tolerance->atol;
  } else {
    job.rtol = limit;
    job.atol = limit * typical;
    job.slack = underflow_slack(spec.type);
    // Rows can differ in magnitude, as in causal attention, and an element's error follows its own row.
    job.local_rtol = 2 * limit;
  }
  return job;
}

std::string Tensor::element_name(std::int64_t index) const {
  std::vector<std::int64_t> position(spec.dims.size());
  for (std::size_t axis = position.size(); axis-- > 0; index /= spec.dims[axis])
    position[axis] = index % spec.dims[axis];
  return fmt::format("{}[{}]", spec.name, fmt::join(position, ", "));
}

std::string Tensor::element_text(Buffer& buffer, std::int64_t index) const {
  const DataTypeTraits& type = traits(spec.type);
  kf_u64 bits = 0;
  std::memcpy(&bits, buffer.read(index * type.bytes, type.bytes).data(), type.bytes);
  if (spec.type == DataType::i64) return fmt::format("{}", static_cast<std::int64_t>(bits));
  if (spec.type == DataType::u64) return fmt::format("{}", bits);
  const double value = kf_decode(static_cast<int>(spec.type), bits);
  if (std::isnan(value)) return "nan";
  if (value == 0) return "0";  // Its sign is never what differs.
  return type.is_float && type.bytes < 8 ? fmt::format("{:.7g}", value) : fmt::format("{}", value);
}

}  // namespace kf
