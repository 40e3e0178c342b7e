#include "worker/calibration.hpp"

#include <algorithm>
#include <cstring>

#include "worker/distributions.hpp"
#include "worker/tolerance.hpp"

namespace kf {
namespace {

/// Below this many elements, one seed says too little about an output's magnitude or its errors.
constexpr std::int64_t few_elements = 256;
constexpr int seeds_for_few = 8;
constexpr int seeds_for_many = 2;
constexpr double start_margin = 8;
constexpr double sensitivity_margin = 8;
constexpr double saturated_error = 0.25;

/// One number for each tensor of the case.
using PerTensor = std::vector<double>;

void raise_to(PerTensor& values, const PerTensor& others) {
  std::ranges::transform(values, others, values.begin(), kf_larger);
}

class Calibration {
 public:
  Calibration(Bench& bench, Fixture& fixture, const Expectation& expectation, double limit_s)
      : bench_(bench),
        fixture_(fixture),
        tensors_(fixture.tensors()),
        expectation_(expectation),
        probe_(expectation.reference ? *expectation.reference : *expectation.start),
        limit_s_(limit_s),
        has_few_(std::ranges::any_of(tensors_, [](const Tensor& each) {
          return each.is_calibrated() && each.summary.counted < few_elements;
        })) {}

  void run() {
    pool_magnitudes();
    const PerTensor start = start_errors();
    const std::unique_ptr<Fixture> twin = make_twin(0);
    const PerTensor terms = terms_per_output(*twin);
    const PerTensor sensitivity = input_sensitivity(*twin);
    const Distribution distribution = fixture_.data().distribution;
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      Tensor& output = tensors_[index];
      if (!output.is_calibrated()) continue;
      const ToleranceBounds bounds = tolerance_bounds(output.spec.type, expectation_.precision);
      // Sums of small whole numbers are exact in any order, so one missing term shows however long they are.
      const bool is_exact = (distribution == Distribution::tied || distribution == Distribution::whole) &&
                            output.summary.fractional == 0 && output.summary.max_magnitude < 0x1p22;
      const double reordering = is_exact ? 0
                                         : reordering_error(output.spec.type, terms[index],
                                                            distribution != Distribution::signed_values);
      // Spikes are there to show a whole element gone astray, and any sum that holds one is rounded at its
      // scale.
      const double spikes = distribution == Distribution::spiked && traits(output.spec.type).bytes >= 4
                                ? 100 * bounds.floor
                                : 0;
      // A coefficient that is rounded differently errs the same way in every step of a repeated launch.
      const double drift =
          is_exact ? 0 : 4 * reordering_error(output.spec.type, static_cast<double>(repeats() - 1), true);
      output.sensitivity = sensitivity_margin * sensitivity[index];
      output.limit = std::clamp(std::max({std::min(start_margin * start[index], bounds.ceiling), reordering,
                                          drift, spikes, output.sensitivity}),
                                bounds.floor, bounds.outer);
    }
  }

 private:
  Executable bind(Fixture& twin, const Program& program) const {
    return twin.bind(program, step::calibration, limit_s_);
  }

  std::int64_t repeats() const {
    std::int64_t most = 1;
    for (const PlannedLaunch& launch : probe_.plan.launches) most = std::max(most, launch.repeat);
    return most;
  }

  /// The same case on other buffers, judged against the probe's outputs. Seed 0 is the case's own.
  std::unique_ptr<Fixture> make_twin(int seed) {
    CaseData data = fixture_.data();
    data.seed += seed;
    auto twin = std::make_unique<Fixture>(bench_, data, limit_s_);
    Executable probe = bind(*twin, probe_);
    twin->expect(probe, expectation_.precision);
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      Tensor& each = twin->tensors()[index];
      each.typical = std::max(each.typical, tensors_[index].typical);
    }
    return twin;
  }

  /// A lone sum that happens to cancel has the rounding error of one that does not.
  void pool_magnitudes() {
    PerTensor pooled(tensors_.size());
    for (int seed = 1; has_few_ && seed <= seeds_for_few; ++seed) {
      const std::unique_ptr<Fixture> twin = make_twin(seed);
      for (std::size_t index = 0; index < pooled.size(); ++index)
        pooled[index] += twin->tensors()[index].typical / seeds_for_few;
    }
    for (std::size_t index = 0; index < pooled.size(); ++index) {
      double& typical = tensors_[index].typical;
      typical = std::max(typical, pooled[index]);
      // All zeros, as in a norm over one element, say nothing about scale.
      if (typical == 0) typical = 1;
    }
  }

  std::vector<kf_totals> run_and_compare(Fixture& twin, const Program& program) {
    Executable executable = bind(twin, program);
    twin.run(executable, Poison::nan);
    return twin.compare(Poison::nan);
  }

  PerTensor worst_errors(Fixture& twin, const Program& program) {
    const std::vector<kf_totals> totals = run_and_compare(twin, program);
    PerTensor errors(totals.size());
    for (std::size_t index = 0; index < errors.size(); ++index) {
      errors[index] = std::min(totals[index].worst_ratio * twin.tensors()[index].limit, 1.0);
    }
    return errors;
  }

  PerTensor start_errors() {
    PerTensor errors(tensors_.size());
    if (!expectation_.start) return errors;
    if (!expectation_.reference) {
      // A reference outside the device gave outputs for this seed alone.
      const std::unique_ptr<Fixture> twin = make_twin(0);
      twin->expect(expectation_.outputs, expectation_.precision);
      return worst_errors(*twin, *expectation_.start);
    }
    for (int seed = 0; seed < (has_few_ ? seeds_for_few : seeds_for_many); ++seed) {
      raise_to(errors, worst_errors(*make_twin(seed), *expectation_.start));
    }
    return errors;
  }

  static Buffer& source_of(Tensor& input) { return input.pristine ? *input.pristine : *input.data; }

  /// Changes one element of an input and counts the outputs that change. If each of n inputs reaches k of m
  /// outputs, an output has n * k / m terms: 1 for a pointwise kernel, K for a matrix product.
  PerTensor terms_per_output(Fixture& twin) {
    PerTensor terms(tensors_.size(), 1);
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      Tensor& input = twin.tensors()[index];
      const std::int64_t count = input.spec.count();
      // Integers with structure, such as row offsets, do not survive a change to one of them.
      const bool is_free = traits(input.spec.type).is_float ||
                           (!twin.data().setup && !twin.data().fixed.contains(input.spec.name));
      if (!input.is_input() || !is_free || count == 0) continue;
      for (const std::int64_t element :
           {count / 2 + std::min(input.spec.dims.back() / 3, (count - 1) / 2), count / 7}) {
        raise_to(terms, terms_through(twin, input, element, fill_job(twin.data(), index)));
      }
    }
    return terms;
  }

  PerTensor terms_through(Fixture& twin, Tensor& input, std::int64_t element, const kf_job& domain) {
    const int type = static_cast<int>(input.spec.type);
    const int width = kf_type_bytes(type);
    const std::string before = source_of(input).read(element * width, width);
    const double value = kf_load(before.data(), type, 0);
    const double farther_end = value - domain.low > domain.high - value ? domain.low : domain.high;
    // Beyond every other value, so that it counts even where only the largest do, as in a softmax.
    const double outlier = std::max(std::abs(value), 4 * domain.scale) * 1.25;
    std::string changed = before;
    kf_store(changed.data(), type, 0, domain.has_range != 0 ? farther_end : std::min(outlier, domain.high));
    source_of(input).write(element * width, changed);
    const std::vector<kf_totals> totals = run_and_compare(twin, probe_);
    source_of(input).write(element * width, before);

    const auto count = static_cast<double>(input.spec.count());
    const auto longest_axis = static_cast<double>(std::ranges::max(input.spec.dims));
    PerTensor terms(totals.size());
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const double share = count / static_cast<double>(std::max<kf_i64>(totals[index].counted, 1));
      // A probe that sums with atomics changes every output by itself, hence the cap.
      terms[index] =
          std::min(share * static_cast<double>(totals[index].differing), std::max(share, longest_axis));
      // That is the mean. A sum grows with the root of its length, so an output that stands out, such as a
      // sparse matrix's longest row, has that many more.
      const Tensor& output = twin.tensors()[index];
      const double excess = output.typical > 0 ? output.summary.max_magnitude / output.typical / 4 : 0;
      const bool may_be_ragged = twin.data().setup || !twin.data().fixed.empty();
      if (terms[index] > 2 && may_be_ragged)
        terms[index] = std::max(terms[index], std::min(terms[index] * excess * excess, count));
    }
    return terms;
  }

  /// Moves every float input by a step of its type, and returns the largest such step.
  double perturb_inputs(Fixture& twin, int round) {
    double widest_step = 0;
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      Tensor& input = twin.tensors()[index];
      if (!input.is_input() || !traits(input.spec.type).is_float) continue;
      kf_job job = fill_job(twin.data(), index);
      job.action = KF_PERTURB;
      job.seed += round;
      // Beyond strict precision, a kernel may drop an f32 input's last 13 bits.
      const bool may_be_narrowed =
          expectation_.precision != Precision::strict && input.spec.type == DataType::f32;
      job.scale = may_be_narrowed ? 1 << 12 : 1;
      bench_.harness().run(job, source_of(input));
      widest_step = std::max(widest_step, traits(input.spec.type).epsilon);
    }
    return widest_step;
  }

  PerTensor input_sensitivity(Fixture& twin) {
    const double widest_step = perturb_inputs(twin, 0);
    PerTensor errors = worst_errors(twin, probe_);
    // In a small case one short row may be all that is ill-conditioned, and half the time its inputs move
    // alike.
    constexpr std::int64_t small_case_bytes = 1 << 16;
    const int rounds = fixture_bytes(twin.data().buffers) < small_case_bytes ? 16 : (has_few_ ? 3 : 1);
    for (int round = 1; round < rounds; ++round) {
      const std::unique_ptr<Fixture> other = make_twin(0);
      perturb_inputs(*other, round);
      raise_to(errors, worst_errors(*other, probe_));
    }
    // A narrow input can only move by its own coarse step, but kernels compute with it in f32.
    const double f32_step = traits(DataType::f32).epsilon;
    const double step_ratio = std::min(1.0, 16 * f32_step / std::max(widest_step, f32_step));
    // An output that one step upsets wholly, such as attention's on large scores, has saturated: a finer step
    // moves it by more than its share.
    const double saturated_ratio = can_shrink(twin.data()) ? std::max(step_ratio, 1.0 / 32) : step_ratio;
    for (double& error : errors) error *= error >= saturated_error ? saturated_ratio : step_ratio;
    return errors;
  }

  Bench& bench_;
  Fixture& fixture_;
  std::vector<Tensor>& tensors_;
  const Expectation& expectation_;
  const Program& probe_;
  double limit_s_;
  bool has_few_;
};

}  // namespace

void calibrate(Bench& bench, Fixture& fixture, const Expectation& expectation, double limit_s) {
  if (expectation.calibrate && (expectation.reference || expectation.start)) {
    Calibration(bench, fixture, expectation, limit_s).run();
  }
  fixture.is_calibrated = true;
}

}  // namespace kf
