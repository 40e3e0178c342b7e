#include "runtime/lock/fingerprint.hpp"

#include <fmt/ranges.h>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "task/headers.hpp"

namespace kf {
namespace {

/// Stands for whatever the named parts leave out, such as the order of the arguments.
constexpr const char* whole_contract = "task";

std::string shortened(const std::string& hash) {
  return hash.substr(0, 12);
}

}  // namespace

Fingerprint fingerprint_of(const Task& task) {
  Fingerprint parts{{whole_contract, shortened(hash_contract(task))}};
  const std::string of_nothing = hash_contract({});
  const auto add = [&](const std::string& name, const auto& copy_part) {
    Task part;
    part.include = task.include;
    copy_part(part);
    if (const std::string hash = hash_contract(part); hash != of_nothing) parts[name] = shortened(hash);
  };
  for (const Argument& argument : task.arguments)
    add("argument " + argument.name, [&](Task& part) { part.arguments = {argument}; });
  add("vary", [&](Task& part) { part.vary = task.vary; });
  add("assume", [&](Task& part) { part.assume = task.assume; });
  add("setup", [&](Task& part) { part.setup = task.setup; });
  add("reference", [&](Task& part) { part.reference = task.reference; });
  add("operation", [&](Task& part) { part.operation_json = task.operation_json; });
  add("precision", [&](Task& part) { part.precision = task.precision; });
  add("tolerance", [&](Task& part) { part.tolerance = task.tolerance; });
  if (!task.flags.empty()) parts["flags"] = shortened(sha256(dump(task.flags)));
  if (task.compiler != CompilerChoice::automatic) parts["compiler"] = shortened(sha256(dump(task.compiler)));
  if (!task.kernel) return parts;
  // Text that stands in the task is named after the task, which may move.
  const bool is_file = language_of(task.kernel->name).has_value();
  parts[is_file ? "kernel " + fs::path(task.kernel->name).filename().string() : "kernel"] =
      shortened(hash_parts({to_string(task.kernel->language), task.kernel->text}));
  for (const auto& [path, text] : collect_headers(*task.kernel, task.include)) {
    std::string& hash = parts["header " + fs::path(path).filename().string()];
    hash = shortened(hash_parts({hash, text}));
  }
  return parts;
}

std::string describe_changes(const Fingerprint& before, const Fingerprint& now) {
  std::vector<std::string> changes;
  for (const auto& [name, hash] : now) {
    const auto old = before.find(name);
    if (name == whole_contract || (old != before.end() && old->second == hash)) continue;
    changes.push_back(name + (old == before.end() ? " was added" : " changed"));
  }
  for (const auto& [name, hash] : before) {
    if (!now.contains(name)) changes.push_back(name + " was removed");
  }
  if (changes.empty() && before != now)
    return "the order of the arguments, or another part of the task, changed";
  return fmt::format("{}", fmt::join(changes, ", "));
}

}  // namespace kf
