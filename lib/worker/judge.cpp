#include "worker/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "worker/calibration.hpp"
#include "worker/distributions.hpp"

namespace kf {

void Judge::verify(Executable& candidate, Poison poison) {
  fixture_.verify_surroundings();
  candidate.verify_leftovers();
  std::vector<kf_totals> totals = fixture_.compare(poison);
  if (!fixture_.is_calibrated && calibration_may_excuse(totals)) {
    calibrate(bench_, fixture_, job_.expectation, job_.reference_limit_s);
    candidate.end_step();
    totals = fixture_.compare(poison);
  }
  record(totals, poison);
  for (std::size_t index = 0; index < totals.size(); ++index)
    reject_failures(fixture_.tensors()[index], totals[index], poison);
}

bool Judge::calibration_may_excuse(const std::vector<kf_totals>& totals) const {
  bool any_fails = false;
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const Tensor& output = fixture_.tensors()[index];
    if (totals[index].failing.count == 0) continue;
    if (!output.is_calibrated() || totals[index].nonfinite > 0) return false;
    any_fails = true;
  }
  return any_fails;
}

void Judge::record(const std::vector<kf_totals>& totals, Poison poison) {
  std::size_t slot = 0;
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const Tensor& output = fixture_.tensors()[index];
    if (!output.is_compared()) continue;
    const kf_totals& seen = totals[index];
    const kf_job limits = output.job(KF_COMPARE, poison);
    const OutputErrors errors{output.spec.name,
                              seen.counted,
                              seen.max_error,
                              seen.worst_ratio,
                              limits.rtol,
                              limits.atol,
                              {std::begin(seen.ulps), std::end(seen.ulps)}};
    if (slot == errors_.size()) errors_.push_back(errors);
    if (errors.worst_share > errors_[slot].worst_share) errors_[slot] = errors;
    ++slot;
  }
}

void Judge::reject_failures(Tensor& output, const kf_totals& totals, Poison poison) const {
  if (totals.stray.count > 0) {
    throw Rejection(Verdict::wrong, fmt::format("{} lies outside the region to be written, but became {}",
                                                output.element_name(totals.stray.first),
                                                output.element_text(*output.data, totals.stray.first)));
  }
  if (totals.failing.count == 0) return;
  if (totals.nonfinite == 0 && output.sensitivity > output.limit &&
      totals.worst_ratio * output.limit <= output.sensitivity && can_shrink(fixture_.data())) {
    throw NeedsShrinking("too ill-conditioned to judge by");
  }
  const std::int64_t index = totals.failing.first;
  const int width = traits(output.spec.type).bytes;
  const bool is_poison = output.data->read(index * width, width) ==
                         std::string(width, static_cast<char>(poison_byte(poison, output.spec.type)));
  const Unsealed open(output);
  throw Rejection(
      Verdict::wrong,
      fmt::format("{}{} is {}, expected {}{}", output.element_name(index),
                  output.spec.compare.any_order ? ", once sorted," : "",
                  output.element_text(*output.data, index), output.element_text(*output.expected, index),
                  is_poison ? "; it was never written, or came from memory that was not" : ""));
}

std::vector<std::string> Judge::screen() {
  std::vector<std::string> warnings;
  for (std::size_t index = 0; index < fixture_.tensors().size(); ++index) {
    Tensor& output = fixture_.tensors()[index];
    if (!output.is_compared()) continue;
    const auto note_if_passes = [&](const std::string& stand_in) {
      if (fixture_.compare(Poison::nan)[index].failing.count > 0) return;
      warnings.push_back(fmt::format(
          "the check of {} is weak: it would pass {}; review the inputs' ranges and the tolerance",
          output.spec.name, stand_in));
    };
    output.data->fill(0, output.data->size(), 0);
    note_if_passes("all zeros");
    for (const Tensor& input : fixture_.tensors()) {
      if (!input.is_input() || input.spec.type != output.spec.type ||
          input.spec.count() != output.spec.count())
        continue;
      output.data->copy_from(input.pristine ? *input.pristine : *input.data);
      note_if_passes("a copy of the input " + input.spec.name);
    }
    if (output.summary.nonfinite > 0) {
      warnings.push_back(
          fmt::format("{} of the {} expected values of {} are not finite; if that is not meant, give the "
                      "inputs a \"range\"",
                      output.summary.nonfinite, output.summary.counted, output.spec.name));
    }
  }
  return warnings;
}

}  // namespace kf
