#include "archive/commands/snapshot.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <sstream>

#include "archive/file.hpp"
#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/task.hpp"

namespace kf {
namespace {

Sizes parse_shape_filter(const std::string& text) {
  std::string spaced = text;
  std::ranges::replace(spaced, ',', ' ');
  std::istringstream words(spaced);
  Sizes sizes;
  bool is_valid = true;
  for (std::string word; is_valid && words >> word;) {
    const std::size_t mark = word.find('=');
    const char* end = word.data() + word.size();
    const auto parsed = std::from_chars(word.data() + (mark + 1), end, sizes[word.substr(0, mark)]);
    is_valid = mark != 0 && mark != std::string::npos && parsed.ec == std::errc() && parsed.ptr == end;
  }
  if (!is_valid || (sizes.empty() && !text.empty()))
    fail_input("option shape: expected sizes such as M=4096,N=1024, not \"{}\"", abbreviate(text));
  return sizes;
}

bool has_sizes(const std::string& shape_text, const Sizes& wanted) {
  if (wanted.empty()) return true;
  const Json shape = parse_stored(shape_text);
  return std::ranges::all_of(
      wanted, [&](const auto& size) { return shape.value(size.first, Json()) == size.second; });
}

/// A filter that nothing in the archive meets is more likely mistyped than meant.
void refuse_unmet_filter(const std::vector<SearchRow>& searches, std::string Contest::* part,
                         const char* flag, const std::string& given,
                         const std::function<bool(const std::string&)>& meets) {
  if (given.empty()) return;
  std::set<std::string_view> known;
  for (const SearchRow& search : searches) {
    if (known.insert(search.contest.*part).second && meets(search.contest.*part)) return;
  }
  fail_input("option {}: no search in the archive matches \"{}\"{}", flag, abbreviate(given),
             known.empty() ? "" : abbreviate(fmt::format("; it has {}", fmt::join(known, ", ")), 500));
}

}  // namespace

void Snapshot::read(const fs::path& archive, const std::function<void(Snapshot&)>& body) {
  const fs::path real = real_archive_path(archive);
  try {
    const std::unique_ptr<Database> opened = open_archive_to_read(real);
    opened->run("BEGIN");
    Snapshot snapshot(real, *opened);
    body(snapshot);
  } catch (const DatabaseError& error) {
    fail_archive(real, "read", error);
  }
}

Snapshot::Snapshot(fs::path real_path, Database& opened)
    : path(std::move(real_path)),
      database(opened),
      searches(read_searches(opened)),
      winners(read_winners(opened, opened, searches)) {
  for (const WinnerRow& winner : winners) {
    for (const SearchRow* search : winner.searches) winning_trials_.emplace(search, winner.knobs);
  }
}

std::string Snapshot::task_name(const std::string& given) const {
  std::set<std::string> names;
  for (const SearchRow& search : searches) names.insert(search.contest.task);
  std::string name = is_task_file(given) ? load_task(given).name : given;
  if (names.contains(name)) return name;
  fail_input(
      "{}: the archive has no task \"{}\"{}", path.string(), abbreviate(name),
      names.empty() ? "; it has no trials" : abbreviate(suggest(name, {names.begin(), names.end()}), 500));
}

std::vector<const SearchRow*> Snapshot::select(const ArchiveRequest& request) const {
  const std::string task = request.task.empty() ? "" : task_name(request.task);
  const std::string device = to_lower(request.device);
  const Sizes sizes = parse_shape_filter(request.shape);
  const auto is_device = [&](const std::string& name) { return mentions(to_lower(name), device); };
  const auto is_shape = [&](const std::string& shape) { return has_sizes(shape, sizes); };
  refuse_unmet_filter(searches, &Contest::device, "device", request.device, is_device);
  refuse_unmet_filter(searches, &Contest::shape, "shape", request.shape, is_shape);
  const auto has_id = [&](const SearchRow& search) { return search.timing_key.starts_with(request.search); };
  if (const auto count = std::ranges::count_if(searches, has_id); !request.search.empty() && count != 1) {
    fail_input("{}: {} an id that begins with \"{}\"; `kf archive show TASK` gives the ids", path.string(),
               count == 0 ? "no search has" : "several searches have", abbreviate(request.search));
  }
  const auto now = static_cast<double>(std::time(nullptr));
  std::vector<const SearchRow*> selected;
  for (const SearchRow& search : searches) {
    const double age_s = now - search.used_at.value_or(now);
    if ((request.older_than_s && age_s < *request.older_than_s) ||
        (request.newer_than_s && age_s >= *request.newer_than_s))
      continue;
    if ((task.empty() || search.contest.task == task) && has_id(search) && is_device(search.contest.device) &&
        is_shape(search.contest.shape))
      selected.push_back(&search);
  }
  return selected;
}

std::vector<const SearchRow*> Snapshot::select_tried(const ArchiveRequest& request) const {
  std::vector<const SearchRow*> selected = select(request);
  std::erase_if(selected, [&](const SearchRow* search) {
    return database.integer("SELECT 1 FROM checks WHERE check_key = ? LIMIT 1", {search->check_key}) == 0;
  });
  return selected;
}

bool Snapshot::has_task(const std::string& name) const {
  return std::ranges::any_of(searches, [&](const SearchRow& search) { return search.contest.task == name; });
}

bool Snapshot::is_task_file(const std::string& given) const {
  std::error_code ignored;
  return !has_task(given) && fs::is_regular_file(given, ignored);
}

bool Snapshot::is_winner(const SearchRow& search, const std::string& knobs) const {
  return winning_trials_.contains({&search, knobs});
}

Json Snapshot::describe(const SearchRow& search, const TrialRow& trial) const {
  Json json;
  json["trial"] = search.trial_id(trial.knobs);
  json["search"] = search.id();
  json["task"] = search.contest.task;
  json["device"] = search.contest.device;
  json["shape"] = parse_stored(search.contest.shape);
  json["candidate"] = search.candidate;
  json["knobs"] = parse_stored(trial.knobs);
  json["verdict"] = trial.verdict;
  json["reason"] = trial.reason;
  json["time_us"] = trial.time_us;
  json["thorough"] = trial.is_thorough;
  json["winner"] = trial.verdict == "correct" && is_winner(search, trial.knobs);
  return json;
}

Json parse_stored(const std::string& text) {
  Json json = Json::parse(text, nullptr, false);
  return json.is_structured() ? json : Json::object();
}

Json describe_date(std::optional<double> seconds) {
  constexpr double year_9999 = 2.5e11;
  if (!seconds || *seconds < 0 || *seconds > year_9999) return nullptr;
  return fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(*seconds)));
}

std::int64_t archive_bytes(const fs::path& path) {
  std::int64_t total = 0;
  for (const char* suffix : {"", "-wal"}) {
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path.string() + suffix, error);
    if (!error) total += static_cast<std::int64_t>(bytes);
  }
  return total;
}

}  // namespace kf
