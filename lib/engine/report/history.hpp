#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "kf/space.hpp"
#include "runtime/lock/fingerprint.hpp"
#include "task/verdict.hpp"

namespace kf {

struct KernelRecord {
  std::string name;
  bool rewritten = false;  ///< A model wrote it.
  std::vector<std::string> knobs;
};

struct TrialRecord {
  std::size_t kernel = 0;
  Json values = Json::array();  ///< One for each of its kernel's knobs.
  Verdict verdict = Verdict::correct;
  std::optional<double> time_us;
  /// Since its shape's search began; 0 for a trial from before that. Empty where the archive is the source.
  std::optional<double> finished_s;
  std::string reason;
};

struct ShapeHistory {
  /// The trial of this kernel with these knob values.
  std::optional<std::size_t> find_trial(const std::string& kernel, const Json& knobs) const;
  /// {"BLOCK": 128, "VEC": 4}
  Json knobs_of(const TrialRecord& trial) const;

  Sizes shape;
  std::vector<KernelRecord> kernels;
  std::vector<TrialRecord> trials;              ///< In the order in which they ended.
  std::optional<std::size_t> baseline, winner;  ///< Among the trials.
  std::string baseline_source;
  std::vector<std::array<double, 2>> rounds_us;  ///< The confirmation: the baseline's time, and the winner's.
};

/// What a report needs of a run, beyond its result.
struct RunHistory {
  std::string finished_at;   ///< As in the result that it belongs to.
  std::string start_sha256;  ///< Of the starting kernel's text; empty without one.
  Fingerprint inputs;        ///< Empty in a history that an earlier kf wrote.
  std::vector<ShapeHistory> shapes;
};

/// A reason as a history keeps it: a compiler's log is cut short.
std::string brief_reason(std::string_view reason);

/// The content of history.json.
std::string write_history(const RunHistory& history);
/// Throws bad_input, beginning with `origin`, for anything but a sound history of a known format.
RunHistory read_history(std::string_view text, const std::string& origin);

}  // namespace kf
