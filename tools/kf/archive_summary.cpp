#include "archive_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "text.hpp"

namespace kf::cli {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

std::string align_columns(const TextRows& rows, const char* margin = "") {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += margin;
    for (std::size_t column = 0; column < row.size(); ++column)
      text += fmt::format("{:<{}}", row[column], widths[column] + 2);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_bytes(const Json& bytes) {
  const double kibibytes = bytes.get<double>() / 1024;
  return kibibytes < 1024 ? fmt::format("{:.0f} KiB", kibibytes)
                          : fmt::format("{:.1f} MiB", kibibytes / 1024);
}

std::string format_date(const Json& date) {
  return date.is_null() ? "unknown" : text_of(date).substr(0, 16).replace(10, 1, " ") + " UTC";
}

std::string describe_place(const Json& entry) {
  return fmt::format("{}{}{} on {}", text_of(entry["task"]), entry["shape"].empty() ? "" : " at ",
                     format_pairs(entry["shape"]), text_of(entry["device"]));
}

std::string describe_outdated(const Json& trial) {
  const std::string kernel = text_of(trial["candidate"]);
  if (trial["outdated"] == "file") return kernel + ", its directives or its headers have changed since";
  if (trial["outdated"] == "kernel")
    return "a later run had another " + kernel + ", or other directives or headers";
  return "a later run had another version of the task, the driver or kf";
}

/// Empty for any other trial.
std::string describe_winner(const Json& trial) {
  if (!trial["winner"].get<bool>()) return "";
  if (!trial["winner_is_certain"].get<bool>()) return "winner of this or another version";
  return trial["outdated"].is_null() ? "winner" : "winner of that version";
}

std::string summarize_trial(const Json& trial) {
  std::string text = fmt::format("{}\n{} {}\n", describe_place(trial), text_of(trial["candidate"]),
                                 format_pairs(trial["knobs"]));
  text += trial["verdict"] == "correct"
              ? fmt::format("correct, {}{}{}\n", format_time(trial["time_us"]),
                            trial["winner"].get<bool>() ? ", the confirmed " : "", describe_winner(trial))
              : fmt::format("{}: {}\n", text_of(trial["verdict"]), text_of(trial["reason"]));
  text += fmt::format("Its search was last used {}{}.\n", format_date(trial["last_used"]),
                      trial["outdated"].is_null() ? "" : "; " + describe_outdated(trial));
  if (!trial["lineage"].empty()) text += "\nLineage:\n";
  for (const Json& rewrite : trial["lineage"]) text += describe_rewrite(rewrite);
  const std::string source = text_of(trial["source"]);
  return text + "\nSource, before the knob values are filled in:\n" + source +
         (source.ends_with('\n') ? "" : "\n");
}

/// `trials` can be compared with each other, and the fastest is first.
std::string tabulate_trials(const std::vector<Json>& trials, const char* margin) {
  const auto winner = std::ranges::find_if(trials, [](const Json& trial) { return trial["winner"] == true; });
  TextRows rows;
  for (const Json& trial : trials) {
    const bool is_correct = trial["verdict"] == "correct";
    std::string note = is_correct ? describe_winner(trial) : first_line(trial["reason"]);
    if (is_correct && winner != trials.end() && trial["time_us"] < (*winner)["time_us"])
      note = "not confirmed faster than the winner";
    rows.push_back({text_of(trial["trial"]),
                    is_correct ? format_time(trial["time_us"]) : text_of(trial["verdict"]),
                    text_of(trial["candidate"]), format_pairs(trial["knobs"]), note});
  }
  return align_columns(rows, margin);
}

std::string summarize_contest(const Json& shape) {
  std::string text = describe_place(shape) + ": " + counted(shape["trials"], "trial");
  for (const auto& item : shape["verdicts"].items())
    text += fmt::format(", {} {}", text_of(item.value()), item.key());
  std::vector<Json> present;
  std::map<std::string, std::vector<Json>, std::greater<>> outdated;  // The latest search first.
  for (const char* list : {"best", "failures"}) {
    for (const Json& trial : shape[list]) {
      (trial["outdated"].is_null() ? present
                                   : outdated[text_of(trial["last_used"]) + text_of(trial["search"])])
          .push_back(trial);
    }
  }
  text += "\n" + tabulate_trials(present, "  ");
  for (const auto& [key, trials] : outdated) {
    text += fmt::format("  Outdated, last used {}: {}\n{}", format_date(trials.front()["last_used"]),
                        describe_outdated(trials.front()), tabulate_trials(trials, "    "));
  }
  if (const Json run = shape.value("last_run", Json()); !run.is_null()) {
    text +=
        fmt::format("  The last run, at {}, chose {}{}{}.\n", format_date(run["finished_at"]),
                    text_of(run["candidate"]), run["knobs"].empty() ? "" : " ", format_pairs(run["knobs"]));
  }
  return text + "\n";
}

}  // namespace

std::string summarize_archive_list(const Invocation& /*invocation*/, const Json& result) {
  TextRows rows{{"TASK", "DEVICE", "SHAPES", "KERNELS", "TRIALS", "CORRECT", "LAST USED"}};
  for (const Json& task : result["tasks"]) {
    rows.emplace_back();
    for (const char* key : {"task", "device", "shapes", "kernels", "trials", "correct"})
      rows.back().push_back(first_line(task[key]));
    rows.back().push_back(format_date(task["last_used"]));
  }
  return fmt::format("{}{} listed. {} takes {}, with {} of {}.\n",
                     rows.size() > 1 ? align_columns(rows) + "\n" : "", counted(result["trials"], "trial"),
                     text_of(result["archive"]), format_bytes(result["bytes"]),
                     counted(result["binaries"], "binary", "binaries"), format_bytes(result["binary_bytes"]));
}

std::string summarize_archive_show(const Invocation& /*invocation*/, const Json& result) {
  if (result.contains("trial")) return summarize_trial(result);
  std::string text;
  for (const Json& shape : result["shapes"]) text += summarize_contest(shape);
  if (text.empty()) return "No trial matches.\n";
  if (!result["read_task_file"].get<bool>())
    text += "The kernel may have been edited since; give the task's file in place of a name to find out.\n";
  return text +
         "`kf archive show ID` gives a trial's source and lineage. Before the dash is its search's id.\n";
}

std::string summarize_archive_merge(const Invocation& /*invocation*/, const Json& result) {
  std::string text;
  for (const Json& source : result["sources"]) {
    text += fmt::format("{}: {}, {}, {} and {} were new to {}\n", text_of(source["file"]),
                        counted(source["trials"], "trial"), counted(source["rows"]["timings"], "time"),
                        counted(source["rows"]["winners"], "winner"),
                        counted(source["rows"]["builds"], "binary", "binaries"), text_of(result["archive"]));
  }
  return text;
}

std::string summarize_archive_export(const Invocation& /*invocation*/, const Json& result) {
  if (result.contains("text")) return text_of(result["text"]);
  return fmt::format("Wrote {} of {} to {}.{}\n", counted(result["trials"], "trial"),
                     counted(result["searches"], "search", "searches"), text_of(result["file"]),
                     result["layout"] == "table"
                         ? " For kf replay, export one search: --shape, --device or --search picks it."
                         : "");
}

std::string summarize_archive_prune(const Invocation& /*invocation*/, const Json& result) {
  const Json& removed = result["removed"];
  const bool is_dry = result["dry_run"].get<bool>();
  std::string text = fmt::format(
      "{} {}, {}, {}, {} and {}.\n", is_dry ? "Would remove" : "Removed", counted(removed["trials"], "trial"),
      counted(removed["searches"], "whole search", "whole searches"), counted(removed["winners"], "winner"),
      counted(removed["rewrites"], "rewrite"), counted(removed["binaries"], "binary", "binaries"));
  if (result["kept_trials"] != 0)
    text += fmt::format(
        "That leaves {}: winners, the fastest, and their ancestors; --winners removes those too.\n",
        counted(result["kept_trials"], "trial"));
  if (is_dry) return text;
  return text + fmt::format("{} went from {} to {}.\n", text_of(result["archive"]),
                            format_bytes(result["bytes_before"]), format_bytes(result["bytes"]));
}

}  // namespace kf::cli
