// What the result and the archive keep of an Evolution.

#include "engine/rewriting/evolution.hpp"

namespace kf {

Json Evolution::describe(const Rewrite& rewrite) const {
  const Evidence& evidence = evidence_.find(&rewrite)->second;
  Json entry{{"name", rewrite.name}, {"step", to_string(rewrite.plan.step)}, {"outcome", rewrite.outcome()}};
  const auto note = [&](const char* key, const std::string& text) {
    if (!text.empty()) entry[key] = text;
  };
  const auto note_relative = [&](const char* key, const Rewrite* relative) {
    if (relative != nullptr) entry[key] = relative->name;
  };
  note_relative("parent", rewrite.plan.parent);
  note_relative("partner", rewrite.plan.partner);
  note_relative("advice", rewrite.plan.advice);
  note("idea", rewrite.idea);
  note("lesson", rewrite.lesson);
  note("reason", rewrite.reason);
  if (rewrite.works()) entry["time_us"] = rewrite.time_us;
  note("knobs", rewrite.knobs);
  if (rewrite.is_answer()) entry["island"] = rewrite.plan.island;
  for (std::size_t axis = 0; axis < axis_names.size() && rewrite.is_kernel() && !rewrite.source.empty();
       ++axis)
    entry["cell"][std::string(axis_names[axis])] = rewrite.cell[axis];
  if (evidence.arm != nullptr)
    entry.update({{"candidate", evidence.arm->name()}, {"evaluations", evidence.arm->taken_count()}});
  if (evidence.exchange)
    entry.update({{"exchange", evidence.exchange->id()}, {"model", evidence.exchange->model}});
  return entry;
}

Json Evolution::describe() const {
  Json entries = Json::array();
  for (const Rewrite& rewrite : lineage().all()) entries.push_back(describe(rewrite));
  return entries;
}

void Evolution::store(const Rewrite& rewrite) const {
  const Lab& lab = session_.lab();
  const Arm* arm = evidence_.find(&rewrite)->second.arm;
  Json record = describe(rewrite);
  record.update({{"format", 1}, {"findings", rewrite.findings}});
  lab.archive.write([&](Database& database) {
    database.run("INSERT OR REPLACE INTO rewrites VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                 {dialogue_.conversation(), lab.device.name, rewrite.name, lab.task.name,
                  dump(search_.examiner().shape()), record.value("parent", ""),
                  arm != nullptr ? arm->candidate().hash() : "", dump(record)});
  });
}

}  // namespace kf
