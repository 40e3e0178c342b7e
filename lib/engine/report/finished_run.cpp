#include "engine/report/finished_run.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "engine/output_folder.hpp"
#include "engine/report/page.hpp"
#include "engine/report/stored_runs.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

TrialRecord record_trial(const Entry& entry, std::size_t kernel, double search_began_s) {
  TrialRecord trial{.kernel = kernel,
                    .verdict = entry.trial.verdict,
                    .time_us = entry.trial.time_us > 0 ? entry.trial.time_us : std::nullopt,
                    .finished_s = std::round(1e3 * std::max(0.0, entry.finished_s - search_began_s)) / 1e3,
                    .reason = brief_reason(entry.trial.reason)};
  if (entry.is_cached) trial.finished_s = 0;
  for (Json& value : knobs_to_json(entry.arm->candidate().knobs(), entry.point))
    trial.values.push_back(std::move(value));
  return trial;
}

ShapeHistory record_shape(ShapeOutcome& shape) {
  ShapeSearch& search = *shape.search;
  ShapeHistory history{.shape = search.examiner().shape()};
  std::map<const Arm*, std::size_t> places;
  for (const auto& arm : search.arms()) {
    places[arm.get()] = history.kernels.size();
    KernelRecord& kernel = history.kernels.emplace_back(KernelRecord{arm->name(), arm->is_rewrite()});
    for (const Knob& knob : arm->candidate().knobs()) kernel.knobs.push_back(knob.name);
  }
  const Entry* baseline = search.baseline();
  for (const Entry& entry : search.entries()) {
    if (&entry == baseline) history.baseline = history.trials.size();
    if (shape.winner && entry.arm == shape.winner->entry.arm && entry.point == shape.winner->entry.point)
      history.winner = history.trials.size();
    history.trials.push_back(record_trial(entry, places.at(entry.arm), shape.began_s.value_or(HUGE_VAL)));
  }
  if (baseline != nullptr) history.baseline_source = baseline->arm->candidate().winner_text(baseline->point);
  if (shape.winner) {
    const RunReply& reply = shape.winner->confirmation.run.reply;
    for (std::size_t round = 0; round < std::min(reply.rival_us.size(), reply.candidate_us.size()); ++round)
      history.rounds_us.push_back({reply.rival_us[round], reply.candidate_us[round]});
  }
  return history;
}

/// The archive may have had trouble since the result was made.
void add_late_warnings(const Warnings& warnings, Json& result) {
  auto& listed = result["warnings"].get_ref<Json::array_t&>();
  for (const std::string& warning : warnings.all()) {
    if (std::ranges::count(listed, Json(warning)) == 0) listed.emplace_back(warning);
  }
}

}  // namespace

void record_finished_run(Session& session, std::vector<ShapeOutcome>& shapes, const Fingerprint& inputs,
                         const fs::path& folder, Json& result) {
  const Lab& lab = session.lab();
  try {
    RunHistory history{result.at("finished_at"), lab.task.kernel ? sha256(lab.task.kernel->text) : "",
                       inputs};
    for (ShapeOutcome& shape : shapes) history.shapes.push_back(record_shape(shape));
    const std::string text = write_history(history);
    store_run(lab.archive, file_of(lab.task), result, text);
    add_late_warnings(lab.warnings, result);
    if (folder.empty() || result.contains("out_error")) return;
    // An earlier run's page must not pass for this one's, should the new one fail.
    std::error_code ignored;
    fs::remove(folder / report_file_name, ignored);
    write_file(folder / "history.json", text);
    std::vector<DeviceSubject> devices;
    devices.push_back(make_subject(result, std::move(history)));
    write_file(folder / report_file_name, make_report_page(lab.task.name, devices));
    result["report"] = (folder / report_file_name).string();
  } catch (const std::exception& error) {
    result["warnings"].push_back(fmt::format("the report was not written: {}", error.what()));
  }
}

}  // namespace kf
