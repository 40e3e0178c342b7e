#include "engine/t4.hpp"

#include <array>
#include <set>

#include "base/error.hpp"
#include "task/knobs.hpp"

namespace kf {
namespace {

std::string_view t4_invalidity(Verdict verdict) {
  constexpr std::array<std::string_view, verdict_names.size()> words{"correct", "correctness", "compile",
                                                                     "runtime", "timeout",     "constraints"};
  return words.at(static_cast<std::size_t>(verdict));
}

class T4Writer {
 public:
  T4Writer(Session& session, std::vector<ShapeOutcome>& shapes) : session_(session), shapes_(shapes) {
    for (const ShapeOutcome& shape : shapes) {
      for (const Entry& entry : shape.search->entries()) candidates_.insert(entry.arm->name());
    }
  }

  Json document() {
    Json results = Json::array();
    for (const ShapeOutcome& shape : shapes_) {
      for (const Entry& entry : shape.search->entries())
        results.push_back(describe_trial(entry, shape.search->examiner().instance()));
    }
    const Lab& lab = session_.lab();
    return {{"schema_version", "1.0.0"},
            {"metadata",
             {{"timeunit", "milliseconds"},
              {"autotuner", "kf " KF_VERSION},
              {"task", lab.task.name},
              {"device", lab.device.name}}},
            {"results", std::move(results)}};
  }

 private:
  /// T4 knows one kernel on one problem, so whatever else tells trials apart joins their knobs.
  Json configuration(const Entry& entry, const Sizes& sizes) const {
    Json values = knobs_to_json(entry.arm->candidate().knobs(), entry.point);
    if (shapes_.size() > 1) values.update(Json(sizes));
    if (candidates_.size() > 1) values["kf.candidate"] = entry.arm->name();
    return values;
  }

  /// A binary that several trials share is charged to the first.
  double compile_ms(const Entry& entry, const Instance& instance) {
    const std::shared_ptr<const Build> build = session_.builder().find_build(entry.variant(), instance);
    return build && charged_builds_.insert(build.get()).second ? 1e3 * build->compile_s : 0;
  }

  Json describe_trial(const Entry& entry, const Instance& instance) {
    const Trial& trial = entry.trial;
    Json runtimes = Json::array();
    Json measurements = Json::array();
    if (trial.time_us) {
      runtimes.push_back(*trial.time_us / 1e3);
      measurements.push_back({{"name", "time"}, {"value", runtimes[0]}, {"unit", "ms"}});
    }
    if (!trial.reason.empty())
      measurements.push_back({{"name", "reason"}, {"value", trial.reason}, {"unit", ""}});
    return {{"configuration", configuration(entry, instance.sizes)},
            {"times", {{"compilation_time", compile_ms(entry, instance)}, {"runtimes", runtimes}}},
            {"invalidity", t4_invalidity(trial.verdict)},
            {"correctness", trial.verdict == Verdict::correct ? 1 : 0},
            {"objectives", Json::array({"time"})},
            {"measurements", measurements}};
  }

  Session& session_;
  std::vector<ShapeOutcome>& shapes_;
  std::set<std::string> candidates_;
  std::set<const Build*> charged_builds_;
};

}  // namespace

void write_t4_results(Session& session, std::vector<ShapeOutcome>& shapes, const fs::path& folder,
                      Json& result) {
  if (folder.empty()) return;
  try {
    write_file(folder / "t4.json", dump(T4Writer(session, shapes).document(), 1) + "\n");
  } catch (const Error& error) {
    result["warnings"].push_back(error.what());
  }
}

}  // namespace kf
