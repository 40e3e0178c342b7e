#include "engine/report/report.hpp"

#include <algorithm>

#include "base/json_input.hpp"
#include "base/lines.hpp"
#include "engine/output_folder.hpp"
#include "engine/report/page.hpp"
#include "engine/report/stored_runs.hpp"
#include "engine/report/task_subject.hpp"

namespace kf {
namespace {

constexpr std::size_t largest_result_bytes = std::size_t{1} << 30;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// A task file may have comments, and has none of these keys.
bool is_kf_output(const std::string& text) {
  const auto keep_top_level = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < 2;
  };
  return Json::parse(text, keep_top_level, false).contains("format");
}

/// Gathers what one page shows.
class SubjectFinder {
 public:
  explicit SubjectFinder(const Options& options)
      : options_(options), archive_path_(archive_path(options.archive)) {}

  void read(const fs::path& source) {
    std::error_code ignored;
    const bool is_folder = fs::is_directory(source, ignored);
    const fs::path file = is_folder ? source / "result.json" : source;
    if (is_folder && !is_file(file)) {
      fail_input(
          "{}: there is no result.json here. Name a folder that kf optimize --out wrote; after a run that "
          "was killed, name its task file",
          source.string());
    }
    if (file.extension() == ".html" || file.extension() == ".db") {
      fail_input("{}: name a task file, a result, or a folder that kf optimize --out wrote; {}",
                 file.string(),
                 file.extension() == ".db" ? "--archive names the archive" : "--out names the page");
    }
    if (!file.has_extension() && !fs::exists(file, ignored)) {
      fail_input("{}: No such file or directory; kf report takes a task's file, not its name", file.string());
    }
    const std::string text = read_text(file, largest_result_bytes);
    try {
      if (is_folder || is_kf_output(text)) {
        read_result(parse_json_input(text, file.string()), file);
      } else {
        read_task(load_task(file));
      }
    } catch (const Json::exception& error) {
      fail_input("{}: the result is damaged: {}", file.string(), error.what());
    }
  }

  std::string task;
  std::vector<DeviceSubject> devices;
  Warnings warnings;

 private:
  void open_archive() { archive_.emplace(archive_path_, warnings, Archive::ReadOnly{}); }

  /// Null if there is none that can be read: a result is worth a page without it.
  Archive* archive() {
    try {
      if (!archive_ && is_file(archive_path_)) open_archive();
    } catch (const Error& error) {
      warnings.add(error.what());
    }
    return archive_ ? &*archive_ : nullptr;
  }

  bool is_wanted(const std::string& name, const std::string& id = {}) {
    known_devices_.push_back(id.empty() ? name : fmt::format("{} ({})", name, id));
    return id == options_.device || mentions(to_lower(name), to_lower(options_.device));
  }

  void refuse_unknown_device(const std::string& origin) const {
    if (devices.empty() && !options_.device.empty() && !known_devices_.empty()) {
      fail_input("{}: nothing was run on a device named \"{}\"; there is: {}", origin, options_.device,
                 fmt::join(known_devices_, ", "));
    }
  }

  void read_result(const Json& result, const fs::path& file) {
    if (!result.contains("stopped") || !result.contains("certificate"))
      fail_input("{}: this is not a result of kf optimize, nor a task", file.string());
    if (result.at("format") != 1) {
      fail_input("{}: the result has format {}, and this kf reads format 1; upgrade kf", file.string(),
                 abbreviate(dump(result["format"])));
    }
    task = result.at("task");
    for (const Json& run : result.contains("devices") ? result["devices"] : Json::array({result})) {
      if (!is_wanted(run.at("device"), run.value("device_id", ""))) continue;
      std::optional<RunHistory> history = find_history(run, file.parent_path());
      const bool is_lost = !history;
      devices.push_back(make_subject(run, std::move(history).value_or(RunHistory())));
      if (is_lost && archive() != nullptr) add_archived_trials(*archive(), devices.back());
      if (is_lost && !run.contains("error")) {
        warnings.add(
            fmt::format("the run's history is neither beside {} nor in {}, so the report may lack trials",
                        file.string(), archive_path_.string()));
      }
    }
    refuse_unknown_device(file.string());
    if (devices.empty()) fail_input("{}: the result is damaged: it lists no device", file.string());
  }

  std::optional<RunHistory> find_history(const Json& run, const fs::path& folder) {
    if (!run.contains("finished_at")) return std::nullopt;
    const auto own_history = [&](const std::function<std::string()>& read, const fs::path& origin) {
      try {
        RunHistory history = read_history(read(), origin.string());
        if (run["finished_at"] == history.finished_at) return std::optional(std::move(history));
      } catch (const Error& error) {
        warnings.add(error.what());
      }
      return std::optional<RunHistory>();
    };
    const fs::path file = device_folder(folder, run.value("device_id", "")) / "history.json";
    if (is_file(file)) {
      if (auto history = own_history([&] { return read_file(file); }, file)) return history;
    }
    if (archive() == nullptr) return std::nullopt;
    for (const StoredRun& stored : find_runs(*archive(), task, run.at("device"))) {
      if (auto history = own_history([&] { return stored.history; }, archive_path_)) return history;
    }
    return std::nullopt;
  }

  void read_task(const Task& loaded) {
    task = loaded.name;
    if (!is_file(archive_path_)) {
      fail_input("{}: there is no archive here; run kf optimize first, or name its archive with --archive",
                 archive_path_.string());
    }
    open_archive();
    const std::vector<std::string> names = find_task_devices(*archive(), task);
    const Fingerprint inputs = fingerprint_of(loaded);
    bool has_wanted = false;
    for (const std::string& name : names) {
      if (!is_wanted(name)) continue;
      has_wanted = true;
      if (DeviceSubject device = read_task_subject(*archive(), loaded, inputs, name, warnings);
          !device.shapes.empty())
        devices.push_back(std::move(device));
    }
    // The page must say so if it shows only what could be read.
    for (DeviceSubject& device : devices) {
      for (const std::string& warning : warnings.all()) device.run["warnings"].push_back(warning);
    }
    if (!devices.empty()) return;
    if (!has_wanted) refuse_unknown_device(loaded.origin);
    std::string message = fmt::format(
        "{}: the archive {} has no trials of {}; run kf optimize first, or name another with --archive",
        loaded.origin, archive_path_.string(),
        names.empty() ? "this task" : "this task with the kernel and the shapes that it has now");
    for (const std::string& warning : warnings.all()) message += "\n" + warning;
    fail_input("{}", message);
  }

  const Options& options_;
  fs::path archive_path_;
  std::optional<Archive> archive_;
  std::vector<std::string> known_devices_;
};

/// Never a file that is not a page, since a slip of the hand could name the result or the archive.
fs::path choose_page_path(const fs::path& source, const fs::path& out) {
  std::error_code ignored;
  if (out.empty()) return fs::is_directory(source, ignored) ? source / report_file_name : report_file_name;
  const std::string extension = to_lower(out.extension().string());
  if (extension == ".html" || extension == ".htm") return out;
  if (fs::is_directory(out, ignored) || (extension.empty() && !fs::exists(out, ignored)))
    return out / report_file_name;
  fail_input("option out: expected a folder or a file named *.html, not {}", out.string());
}

}  // namespace

Json report(const fs::path& source, const Options& options) {
  const fs::path path = choose_page_path(source, options.out);
  SubjectFinder found(options);
  found.read(source);
  write_file(path, make_report_page(found.task, found.devices));
  std::size_t shapes = 0;
  std::size_t trials = 0;
  for (const DeviceSubject& device : found.devices) {
    shapes += device.shapes.size();
    for (const ShapeSubject& shape : device.shapes) trials += shape.history.trials.size();
  }
  return {{"format", 1},
          {"report", path.string()},
          {"task", found.task},
          {"devices", found.devices.size()},
          {"shapes", shapes},
          {"trials", trials},
          {"warnings", found.warnings.all()}};
}

void report_on_devices(const Options& options, Json& result) {
  if (options.out.empty()) return;
  result.erase("report");
  try {
    const fs::path folder = choose_output_folder(options.out, result);
    write_file(folder / "result.json", dump(result, 2) + "\n");
    result["report"] = report(folder, {.archive = options.archive})["report"];
  } catch (const std::exception& error) {
    result["warnings"].push_back(fmt::format("the report was not written: {}", error.what()));
  }
}

}  // namespace kf
