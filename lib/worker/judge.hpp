#pragma once

#include <string>
#include <vector>

#include "worker/fixture.hpp"

namespace kf {

/// The case cannot tell right from wrong at its present scale.
struct NeedsShrinking : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Judges the runs of one candidate on one case.
class Judge {
 public:
  Judge(Bench& bench, Fixture& fixture, const RunJob& job) : bench_(bench), fixture_(fixture), job_(job) {}

  /// After a run that began with `poison`. Throws Rejection or NeedsShrinking.
  void verify(Executable& candidate, Poison poison);
  /// The errors of the worst run so far.
  const std::vector<OutputErrors>& errors() const { return errors_; }
  /// What makes this check weak, such as outputs that zeros would match. Overwrites the outputs.
  std::vector<std::string> screen();

 private:
  bool calibration_may_excuse(const std::vector<kf_totals>& totals) const;
  void record(const std::vector<kf_totals>& totals, Poison poison);
  void reject_failures(Tensor& output, const kf_totals& totals, Poison poison) const;

  Bench& bench_;
  Fixture& fixture_;
  const RunJob& job_;
  std::vector<OutputErrors> errors_;
};

}  // namespace kf
