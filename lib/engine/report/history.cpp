#include "engine/report/history.hpp"

#include <algorithm>

#include "base/json_input.hpp"
#include "base/text.hpp"

namespace kf {

KF_DECLARE_JSON(KernelRecord);
KF_DECLARE_JSON(TrialRecord);
KF_DECLARE_JSON(ShapeHistory);
KF_DECLARE_JSON(RunHistory);

KF_DEFINE_JSON(KernelRecord, name, rewritten, knobs);
KF_DEFINE_JSON(ShapeHistory, shape, kernels, trials, baseline, winner, baseline_source, rounds_us);
KF_DEFINE_JSON(RunHistory, finished_at, start_sha256, shapes);

// A row, since a parser that limits depth takes quadratic time over a list of objects.
void to_json(Json& json, const TrialRecord& value) {
  json = Json::array(
      {value.kernel, value.values, to_string(value.verdict), value.time_us, value.finished_s, value.reason});
}

void from_json(const Json& json, TrialRecord& value) {
  json.at(0).get_to(value.kernel);
  value.values = json.at(1);
  const auto* verdict = std::ranges::find(verdict_names, json.at(2).get<std::string>());
  value.verdict = static_cast<Verdict>(verdict - verdict_names.begin());
  json.at(3).get_to(value.time_us);
  json.at(4).get_to(value.finished_s);
  json.at(5).get_to(value.reason);
}

namespace {

constexpr int history_format = 1;

bool is_sound(const ShapeHistory& shape) {
  const auto is_sound_trial = [&](const TrialRecord& trial) {
    return trial.kernel < shape.kernels.size() && trial.values.is_array() &&
           trial.values.size() == shape.kernels[trial.kernel].knobs.size() &&
           static_cast<std::size_t>(trial.verdict) < verdict_names.size() && trial.time_us.value_or(1) > 0;
  };
  const auto is_trial = [&](std::optional<std::size_t> index) {
    return !index || *index < shape.trials.size();
  };
  return std::ranges::all_of(shape.trials, is_sound_trial) && is_trial(shape.baseline) &&
         is_trial(shape.winner);
}

}  // namespace

std::optional<std::size_t> ShapeHistory::find_trial(const std::string& kernel, const Json& knobs) const {
  const auto found = std::ranges::find_if(trials, [&](const TrialRecord& trial) {
    return kernels[trial.kernel].name == kernel && knobs_of(trial) == knobs;
  });
  return found != trials.end() ? std::optional<std::size_t>(found - trials.begin()) : std::nullopt;
}

Json ShapeHistory::knobs_of(const TrialRecord& trial) const {
  Json knobs = Json::object();
  for (std::size_t knob = 0; knob < trial.values.size(); ++knob)
    knobs[kernels[trial.kernel].knobs[knob]] = trial.values[knob];
  return knobs;
}

std::string brief_reason(std::string_view reason) {
  return abbreviate(reason, 2000);
}

std::string write_history(const RunHistory& history) {
  Json document{{"format", history_format}};
  to_json(document, history);
  document["inputs"] = history.inputs;
  return dump(document) + "\n";
}

RunHistory read_history(std::string_view text, const std::string& origin) {
  const Json document = parse_json_input(text, origin);
  try {
    if (document.at("format") != history_format) {
      fail_input("{}: the history has format {}, and this kf reads format {}; upgrade kf", origin,
                 abbreviate(dump(document["format"])), history_format);
    }
    auto history = document.get<RunHistory>();
    history.inputs = document.value("inputs", Fingerprint());
    if (!std::ranges::all_of(history.shapes, is_sound))
      fail_input("{}: the history is damaged: a trial does not fit its kernel", origin);
    return history;
  } catch (const Json::exception& error) {
    fail_input("{}: the history is damaged: {}", origin, error.what());
  }
}

}  // namespace kf
