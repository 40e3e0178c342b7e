#include "engine/report/stored_runs.hpp"

namespace kf {

void store_run(Archive& archive, const fs::path& task_file, const Json& result, const std::string& history) {
  Json shapes = Json::array();
  Json brief = result;
  for (Json& shape : brief["shapes"]) {
    shapes.push_back(shape["shape"].get<Sizes>());  // The key has its sizes sorted by name.
    shape.erase("build");
    shape.erase("plan");
  }
  const std::string key_without_file = dump(shapes);
  // Two projects may each have a task.json, and so a task of that name.
  if (!task_file.empty()) shapes.push_back(task_file.lexically_normal().string());
  const auto text = [&](const char* key) { return result.at(key).get<std::string>(); };
  archive.write([&](Database& database) {
    database.run("DELETE FROM runs WHERE task = ? AND device = ? AND shapes = ?",
                 {text("task"), text("device"), key_without_file});
    database.run(
        "INSERT OR REPLACE INTO runs (task, device, shapes, finished_at, result, history) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        {text("task"), text("device"), dump(shapes), text("finished_at"), dump(brief), history});
  });
}

std::vector<StoredRun> find_runs(Archive& archive, const std::string& task, const std::string& device) {
  std::vector<StoredRun> runs;
  archive.read([&](Database& database) {
    database.run(
        "SELECT result, history, (SELECT value FROM json_each(shapes) WHERE type = 'text') FROM runs "
        "WHERE task = ? AND device = ? AND json_valid(shapes) ORDER BY finished_at DESC",
        {task, device},
        [&](const Database::Row& row) { runs.push_back({row.text(0), row.text(1), row.text(2)}); });
  });
  return runs;
}

std::vector<std::string> find_task_devices(Archive& archive, const std::string& task) {
  std::vector<std::string> devices;
  archive.read([&](Database& database) {
    database.run("SELECT device FROM searches WHERE task = ?1 UNION SELECT device FROM runs WHERE task = ?1",
                 {task}, [&](const Database::Row& row) { devices.push_back(row.text(0)); });
  });
  return devices;
}

}  // namespace kf
