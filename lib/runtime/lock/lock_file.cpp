#include "runtime/lock/lock_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/folder_lock.hpp"
#include "base/hash.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "task/reading/flags.hpp"
#include "task/reading/task_file.hpp"

namespace kf {
namespace {

constexpr std::int64_t lock_format = 1;
constexpr std::size_t most_lock_bytes = std::size_t{256} << 20;

using SourcesById = std::map<std::string, StoredSource>;

/// With links followed, so that writing replaces the file and not the link.
fs::path real_lock_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) fail_input("{}: {}", path.string(), error.message());
  return real;
}

/// Ties a winner's line to all that was checked, so that an edit or a bad merge cannot pass as verified.
std::string seal_of(const LockedTask& task, const LockedDevice& device, const KnownWinner& winner) {
  // Tools that sort a file's keys do no harm.
  const auto sorted = [](const Json& json) { return nlohmann::json(json).dump(); };
  const DeviceInfo& info = device.info;
  const std::string setting = fmt::format("{} {} {} {} {} {} {}", to_string(info.language), info.arch,
                                          info.sm_count, info.max_shared_bytes, info.max_threads,
                                          task.start_failed, device.start ? device.start->id() : "");
  return hash_parts(
             {dump(task.inputs), sorted(task.interface), info.name, setting, sorted(winner_to_json(winner))})
      .substr(0, 8);
}

LockedDevice read_locked_device(const JsonField& field, const LockedTask& task, const SourcesById& sources) {
  const auto source_at = [&](const JsonField& id) {
    const auto found = sources.find(id.text());
    if (found == sources.end()) id.fail("the task's \"sources\" have none with this id");
    return found->second;
  };
  LockedDevice device;
  device.info.name = field.at("name").text();
  device.info.language = static_cast<Language>(field.at("language").choice({"cuda", "opencl", "sycl"}));
  const JsonField limits = field.at("limits");
  device.info.arch = static_cast<int>(limits.at("ARCH").integer());
  device.info.sm_count = static_cast<int>(limits.at("SM_COUNT").integer());
  device.info.max_shared_bytes = limits.at("MAX_SHARED").integer();
  device.info.max_threads = limits.at("MAX_THREADS").integer();
  if (const auto start = field.find("start")) device.start = source_at(*start);
  for (const JsonField& item : field.items_at("winners")) {
    KnownWinner winner = winner_from_json(item, source_at(item.at("source")));
    if (item.at("seal").text() != seal_of(task, device, winner)) {
      item.fail(
          "this winner, or its task's entry, was changed after it was checked; restore the file, or "
          "delete the winner's line and run kf optimize --lock again");
    }
    device.winners[winner.shape] = winner;
  }
  return device;
}

LockedTask read_locked_task(const JsonField& field) {
  LockedTask task;
  if (const auto file = field.find("file")) task.file = file->text();
  for (const auto& [name, hash] : field.at("inputs").members()) task.inputs[name] = hash.text();
  task.interface = field.at("interface").json();
  task.start_failed = field.json().value("start_failed", Json()) == true;
  SourcesById sources;
  for (const JsonField& item : field.items_at("sources"))
    sources[item.at("id").text()] = source_from_json(item);
  for (const JsonField& item : field.items_at("devices"))
    task.devices.push_back(read_locked_device(item, task, sources));
  return task;
}

Lock parse_lock(const std::string& text, const fs::path& path) {
  if (text.find("\n<<<<<<< ") != std::string::npos) {
    fail_input("{}: the file has a merge conflict; take either side, and run kf optimize --lock again",
               path.string());
  }
  const Json json = parse_user_json(text, path.string());
  if (!json.is_object() || !json.contains("kf_lock"))
    fail_input("{}: this is not a lock file; kf optimize TASK --lock FILE writes one", path.string());
  const JsonField root(json, path.string());
  if (const std::int64_t format = root.at("kf_lock").integer(); format != lock_format) {
    fail_input("{}: the lock has format {}, and this kf reads format {}; upgrade kf", path.string(), format,
               lock_format);
  }
  Lock lock;
  for (const auto& [name, field] : root.at("tasks").members()) lock[name] = read_locked_task(field);
  return lock;
}

Json locked_task_to_json(const LockedTask& task) {
  Json json = Json::object();
  if (!task.file.empty()) json["file"] = task.file;
  if (task.start_failed) json["start_failed"] = true;
  SourcesById sources;
  for (const LockedDevice& device : task.devices) {
    Json entry{{"name", device.info.name},
               {"language", to_string(device.info.language)},
               {"limits",
                {{"ARCH", device.info.arch},
                 {"SM_COUNT", device.info.sm_count},
                 {"MAX_SHARED", device.info.max_shared_bytes},
                 {"MAX_THREADS", device.info.max_threads}}}};
    if (device.start) entry["start"] = sources.try_emplace(device.start->id(), *device.start).first->first;
    for (const auto& [shape, winner] : device.winners) {
      sources.try_emplace(winner.source.id(), winner.source);
      entry["winners"].emplace_back(winner_to_json(winner))["seal"] = seal_of(task, device, winner);
    }
    json["devices"].push_back(std::move(entry));
  }
  json["inputs"] = task.inputs;
  json["interface"] = task.interface;
  for (const auto& [id, source] : sources) json["sources"].push_back(source_to_json(source));
  return json;
}

/// Gives each winner, argument, input and line of source a line of its own.
void print_json(const Json& json, std::string_view key, int indent, bool is_inline, std::string& text) {
  if (!json.is_structured() || json.empty()) {
    text += dump(json);
    return;
  }
  is_inline = is_inline || key == "limits" || key == "sizes" || key == "flags";
  const bool has_inline_items = is_inline || key == "winners" || key == "args";
  text += json.is_object() ? '{' : '[';
  const char* separator = "";
  for (const auto& item : json.items()) {
    text += std::exchange(separator, is_inline ? ", " : ",");
    if (!is_inline) text += '\n' + std::string(indent + 2, ' ');
    if (json.is_object()) text += dump(item.key()) + ": ";
    print_json(item.value(), key == "tasks" ? "" : item.key(), indent + 2, has_inline_items, text);
  }
  if (!is_inline) text += '\n' + std::string(indent, ' ');
  text += json.is_object() ? '}' : ']';
}

std::string print_lock(const Lock& lock) {
  Json json{{"kf_lock", lock_format}, {"tasks", Json::object()}};
  for (const auto& [name, task] : lock) json["tasks"][name] = locked_task_to_json(task);
  std::string text;
  print_json(json, "", 0, false, text);
  return text + '\n';
}

Json describe_interface(const Task& task) {
  constexpr std::array<const char*, 3> access_words{"in", "out", "inout"};
  Json json{{"sizes", task.size_names}, {"args", Json::array()}};
  for (const Argument& argument : task.arguments) {
    Json entry{{"name", argument.name}, {"type", traits(argument.type).name}};
    for (const Expression& extent : argument.shape) entry["shape"].push_back(extent.text());
    if (argument.access != Access::in) entry["access"] = access_words.at(static_cast<int>(argument.access));
    if (argument.is_scalar()) entry["value"] = argument.value->text();
    if (argument.is_scalar() && argument.range && task.reference.files.empty())
      entry["range"] = Json::array({argument.range->low.text(), argument.range->high.text()});
    json["args"].push_back(std::move(entry));
  }
  for (const Expression& assumption : task.assume) json["assume"].push_back(assumption.text());
  if (!task.flags.empty()) json["flags"] = task.flags;
  return json;
}

auto device_key(const DeviceInfo& device) {
  return std::tie(device.language, device.name);
}

}  // namespace

const LockedDevice* LockedTask::find(const DeviceInfo& device) const {
  const auto found = std::ranges::find_if(
      devices, [&](const LockedDevice& each) { return device_key(each.info) == device_key(device); });
  return found == devices.end() ? nullptr : &*found;
}

LockedDevice& LockedTask::at(const DeviceInfo& device) {
  if (const LockedDevice* known = find(device)) return devices[known - devices.data()];
  const auto later = std::ranges::find_if(
      devices, [&](const LockedDevice& each) { return device_key(device) < device_key(each.info); });
  return *devices.insert(later, {device});
}

Lock read_lock(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    fail_input("{}: there is no such lock; kf optimize TASK --lock {} writes it", path.string(),
               shell_word(path));
  if (fs::is_directory(path, ignored))
    fail_input("{}: this is a folder, not a lock file; kf optimize TASK --lock FILE writes one",
               path.string());
  return parse_lock(read_text(path, most_lock_bytes), path);
}

Lock read_lock_if_any(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return {};
  if (!fs::is_regular_file(path, ignored)) fail_input("{}: a lock must be a plain file", path.string());
  const std::string text = read_text(path, most_lock_bytes);
  return trim(text).empty() ? Lock{} : parse_lock(text, path);
}

bool update_lock(const fs::path& path, const std::function<void(Lock&)>& change) {
  const fs::path real = real_lock_path(path);
  FileWriter writer(real.parent_path());
  const Descriptor turn = lock_folder(real.parent_path());
  Lock lock = read_lock_if_any(path);
  const std::string before = print_lock(lock);
  change(lock);
  const std::string after = print_lock(lock);
  if (after == before) return false;
  writer.append(after);
  writer.publish(real);
  return true;
}

std::string describe_retuning(const Task& task, const fs::path& path) {
  return fmt::format("run kf optimize {} --lock {}", shell_word(task.origin), shell_word(path));
}

const LockedTask& find_fresh(const Lock& lock, const fs::path& path, const Task& task) {
  const std::string remedy = describe_retuning(task, path);
  const auto found = lock.find(task.name);
  if (found == lock.end()) {
    std::vector<std::string> names;
    for (const auto& [name, locked] : lock) names.push_back(name);
    fail_input("{}: the lock has no task named {}, only: {}; {}", path.string(), task.name,
               fmt::join(names, ", "), remedy);
  }
  const std::string changes = describe_changes(found->second.inputs, fingerprint_of(task), task);
  if (!changes.empty())
    fail_input("{}: the lock is stale for {}: {}; {}", path.string(), task.name, changes, remedy);
  return found->second;
}

LockedTask make_locked_task(const Task& task, const fs::path& lock_path) {
  const fs::path file = file_of(task);
  return {
      file.empty() ? "" : file.lexically_relative(real_lock_path(lock_path).parent_path()).generic_string(),
      fingerprint_of(task), describe_interface(task)};
}

fs::path task_file_of(const LockedTask& locked, const fs::path& lock_path) {
  if (locked.file.empty()) return {};
  return (real_lock_path(lock_path).parent_path() / locked.file).lexically_normal();
}

Task interface_task(const std::string& name, const LockedTask& locked, const fs::path& lock_path) {
  // These places end up in exported comments, which must not depend on where the lock lies.
  const JsonField field(locked.interface, lock_path.filename().string(),
                        fmt::format("tasks.{}.interface", name));
  Task task;
  task.name = name;
  task.origin = lock_path.string();
  for (const JsonField& size : field.items_at("sizes")) task.size_names.push_back(size.text());
  task.arguments = read_arguments(field.at("args"), task);
  for (const JsonField& rule : field.items_at("assume"))
    task.assume.push_back(rule.expression(task.size_names));
  for (const JsonField& flag : field.items_at("flags")) add_flag(flag.text(), task);
  return task;
}

}  // namespace kf
