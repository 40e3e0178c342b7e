#include "engine/report/task_subject.hpp"

#include <algorithm>
#include <cmath>

#include "archive/namesakes.hpp"
#include "base/hash.hpp"
#include "base/json_input.hpp"
#include "engine/report/archived_shape.hpp"
#include "engine/report/stored_runs.hpp"
#include "task/candidate.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

/// The better a run stands for the task, the earlier.
enum class Kinship : std::uint8_t { same_inputs, same_file, same_name };

struct FinishedRun {
  DeviceSubject subject;
  std::string changes;  ///< To the task since then, in words.
  Kinship kinship;
};

std::string changes_since(const Json& result, Fingerprint before, const Task& task, Fingerprint now) {
  if (before.empty())
    return result.at("certificate").at("task_sha256") == hash_contract(task) ? "" : "the task changed";
  before.erase(size_order_part);
  now.erase(size_order_part);
  return describe_changes(before, now, task);
}

/// Those that started from the kernel's present text, by kinship and then the latest first.
std::vector<FinishedRun> finished_runs(Archive& archive, const Task& task, const Fingerprint& inputs,
                                       const std::string& device, const std::vector<fs::path>& namesakes,
                                       Warnings& warnings) {
  std::vector<FinishedRun> runs;
  const std::string origin = archive.path().string();
  for (const StoredRun& run : find_runs(archive, task.name, device)) {
    try {
      const Json result = parse_json_input(run.result, origin);
      RunHistory history = read_history(run.history, origin);
      if (history.start_sha256 != (task.kernel ? sha256(task.kernel->text) : "")) continue;
      std::string changes = changes_since(result, history.inputs, task, inputs);
      if (!changes.empty() && std::ranges::count(namesakes, run.task_file) > 0) continue;
      Kinship kinship = is_file_of(task, run.task_file) ? Kinship::same_file : Kinship::same_name;
      if (changes.empty() && !history.inputs.empty()) kinship = Kinship::same_inputs;
      runs.push_back({make_subject(result, std::move(history)), std::move(changes), kinship});
    } catch (const std::exception& error) {
      warnings.add(fmt::format("a finished run was left out: {}", error.what()));
    }
  }
  std::ranges::stable_sort(runs, {}, &FinishedRun::kinship);
  return runs;
}

/// The archive offers its first trial, which is another one once a prune has taken the default knob values.
/// It stands only if those break a requirement, or if the kernel can no longer be read.
void find_baseline(const Task& task, ShapeHistory& history) {
  if (!task.kernel || history.trials.empty()) return;
  try {
    const Candidate start = Candidate::parse(*task.kernel, task);
    const Point point = default_point(start.knobs());
    const auto found = history.find_trial(history.kernels[0].name, knobs_to_json(start.knobs(), point));
    if (!found &&
        (start.space_needs_device() || start.unmet_requirement(point, instantiate(task, history.shape), {})))
      return;
    history.baseline = found;
    history.baseline_source = start.winner_text(point);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one of its headers may be gone.
  }
}

/// With its knob values as defaults, if it can still be read; one of its headers may be gone.
std::string source_at(const Task& task, const std::string& name, const std::string& text, const Json& knobs) {
  try {
    SourceText source{name, text, language_of(name).value_or(Language::cuda), task.folder};
    if (task.kernel && task.kernel->text == text) source = *task.kernel;
    const Candidate candidate = Candidate::parse(std::move(source), task);
    const std::optional<Point> point = find_point(candidate.knobs(), knobs_from_json(knobs));
    return point ? candidate.winner_text(*point) : text;
  } catch (const Error&) {
    return text;
  }
}

ShapeSubject unconfirmed_shape(Archive& archive, const Task& task, const ShapeQuery& query,
                               ArchivedShape archived) {
  ShapeSubject shape;
  shape.history = std::move(archived.history);
  ShapeHistory& history = shape.history;
  find_baseline(task, history);
  shape.result = {{"shape", query.shape}, {"unconfirmed", true}, {"source", nullptr}};
  if (!archived.rewrites.empty()) shape.result["rewrites"] = std::move(archived.rewrites);
  const auto fastest = std::ranges::min_element(
      history.trials, {}, [](const TrialRecord& trial) { return trial.time_us.value_or(HUGE_VAL); });
  if (fastest == history.trials.end() || !fastest->time_us) return shape;

  history.winner = fastest - history.trials.begin();
  const std::optional<double> baseline_us =
      history.baseline ? history.trials[*history.baseline].time_us : std::nullopt;
  const std::string& name = history.kernels[fastest->kernel].name;
  const ArchivedKernel& kernel = archived.kernels[fastest->kernel];
  const Json knobs = history.knobs_of(*fastest);
  shape.result.update({{"improved", history.winner != history.baseline},
                       {"baseline_us", baseline_us},
                       {"best_us", fastest->time_us},
                       {"speedup", baseline_us.value_or(*fastest->time_us) / *fastest->time_us},
                       {"candidate", name},
                       {"knobs", knobs},
                       {"source", source_at(task, name, kernel.source, knobs)},
                       {"profile", find_trial_profile(archive, query, kernel.hash, knobs)}});
  return shape;
}

void take_archived_trials(ShapeSubject& shape, ArchivedShape archived) {
  ShapeHistory& own = shape.history;
  archived.history.rounds_us = std::move(own.rounds_us);
  if (own.baseline) {
    const TrialRecord& start = own.trials[*own.baseline];
    archived.history.baseline =
        archived.history.find_trial(own.kernels[start.kernel].name, own.knobs_of(start));
    archived.history.baseline_source = std::move(own.baseline_source);
  }
  shape.history = std::move(archived.history);
  if (shape.result.contains("candidate"))
    shape.history.winner = shape.history.find_trial(shape.result["candidate"], shape.result.at("knobs"));
}

bool knows_more(const ShapeHistory& archived, const ShapeHistory& own) {
  const auto failures = [](const ShapeHistory& history) {
    return std::ranges::count_if(history.trials,
                                 [](const TrialRecord& trial) { return trial.verdict != Verdict::correct; });
  };
  return archived.trials.size() > own.trials.size() || failures(archived) > failures(own);
}

/// Null if none got as far as that shape's final round.
ShapeSubject* find_finished(DeviceSubject& run, const Sizes& sizes) {
  const auto found = std::ranges::find_if(run.shapes, [&](const ShapeSubject& shape) {
    return shape.history.shape == sizes && (shape.result.contains("file") || shape.result.contains("error"));
  });
  return found != run.shapes.end() ? &*found : nullptr;
}

}  // namespace

DeviceSubject read_task_subject(Archive& archive, const Task& task, const Fingerprint& inputs,
                                const std::string& device, Warnings& warnings) {
  std::vector<fs::path> namesakes;
  archive.read([&](Database& database) { namesakes = find_namesakes(database, task); });
  std::vector<FinishedRun> runs = finished_runs(archive, task, inputs, device, namesakes, warnings);
  DeviceSubject subject;
  subject.run = {{"task", task.name}, {"device", device}};
  for (const Sizes& sizes : task.shapes) {
    const ShapeQuery query{.task = task.name,
                           .device = device,
                           .shape = sizes,
                           .start_source = task.kernel ? task.kernel->text : "",
                           .has_templates = !task.operation_json.empty()};
    const auto run =
        std::ranges::find_if(runs, [&](auto& each) { return find_finished(each.subject, sizes) != nullptr; });
    const std::string finished_at = run != runs.end() ? run->subject.run.value("finished_at", "") : "";
    // A run knows its own trials, and the archive cannot tell a namesake's from this task's.
    ArchivedShape archived =
        namesakes.empty() || run == runs.end() ? read_archived_shape(archive, query) : ArchivedShape();
    if (!namesakes.empty() && !archived.history.trials.empty()) {
      warnings.add(fmt::format(
          "{} is named {} too, so the unconfirmed trials may be its; give each task its own \"name\"",
          namesakes.front().string(), task.name));
    }
    const bool is_outdated = run != runs.end() && !run->changes.empty();
    // Trials since an outdated run are those of a killed one, which is likelier to have had the present task.
    if (run == runs.end() || (is_outdated && archived.last_used > finished_at)) {
      subject.shapes.push_back(unconfirmed_shape(archive, task, query, std::move(archived)));
      continue;
    }
    if (subject.run.value("finished_at", "") < finished_at) subject.run = run->subject.run;
    ShapeSubject& shape = subject.shapes.emplace_back(*find_finished(run->subject, sizes));
    if (is_outdated) {
      shape.result.update({{"outdated", true}, {"certified", false}});
      warnings.add(
          fmt::format("outdated: since the run of {} on {}, {}; its times and its certificate are not those "
                      "of the present task",
                      finished_at.substr(0, finished_at.find('T')), device, run->changes));
    }
    if (is_outdated || !knows_more(archived.history, shape.history)) continue;
    if (archived.rewrites.size() > shape.result.value("rewrites", Json::array()).size())
      shape.result["rewrites"] = archived.rewrites;
    take_archived_trials(shape, std::move(archived));
    shape.notes.emplace_back(
        "The winner is that of the last finished run. The trials are all that the archive has for this "
        "shape, which is more than that run saw.");
  }
  if (std::ranges::all_of(subject.shapes, [](const auto& shape) { return shape.history.trials.empty(); }))
    subject.shapes.clear();
  return subject;
}

void add_archived_trials(Archive& archive, DeviceSubject& device) {
  for (ShapeSubject& shape : device.shapes) {
    const Json candidates = shape.result.value("candidates", Json::array());
    ArchivedShape archived =
        read_archived_shape(archive, {.task = device.run.at("task"),
                                      .device = device.run.at("device"),
                                      .shape = shape.history.shape,
                                      .start_name = candidates.empty() ? "" : candidates.at(0).at("name"),
                                      .has_templates = candidates.size() > 1});
    if (archived.history.trials.empty()) continue;
    take_archived_trials(shape, std::move(archived));
    shape.notes.emplace_back(
        "This run's own history was not found. The trials and the starting kernel are those that the archive "
        "has for this shape now, and may be another run's.");
  }
}

}  // namespace kf
