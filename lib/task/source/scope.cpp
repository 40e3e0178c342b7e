#include "task/source/scope.hpp"

#include <array>

#include "base/error.hpp"
#include "base/suggest.hpp"
#include "base/text.hpp"
#include "task/expr/tree.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

std::string_view describe_kind(Scope::Kind kind) {
  constexpr std::array<std::string_view, 9> words{
      "a built-in", "a size",   "a scalar argument", "a knob",      "a let",
      "a buffer",   "a buffer", "a scratch buffer",  "a tensor map"};
  return words.at(static_cast<std::size_t>(kind));
}

}  // namespace

Bindings device_limits(const DeviceInfo& device) {
  return to_bindings({{"SM_COUNT", device.sm_count},
                      {"MAX_SHARED", device.max_shared_bytes},
                      {"MAX_THREADS", device.max_threads},
                      {"ARCH", device.arch}});
}

void check_new_name(std::string_view name, bool is_buffer) {
  if (!is_identifier(name)) {
    fail_input("\"{}\" is not a name: use ASCII letters, digits and _, and no digit first",
               abbreviate(name, 40));
  }
  if ((expr::is_reserved_word(name) && !(is_buffer && name == "in")) || name == "null" ||
      name == occupancy_name) {
    fail_input("\"{}\" has a meaning of its own in directives; choose another name", name);
  }
}

Scope::Scope(const Task& task, bool has_seed) {
  for (const auto& [name, value] : device_limits({})) entries_[name] = {Kind::built_in};
  if (has_seed) entries_[std::string(seed_name)] = {Kind::built_in};
  for (const std::string& name : task.size_names) entries_[name] = {Kind::size};
  for (const Argument& argument : task.arguments) {
    const Kind buffer_kind = argument.access == Access::in ? Kind::input : Kind::output;
    entries_[argument.name] = {argument.is_scalar() ? Kind::scalar : buffer_kind, argument.type};
  }
}

void Scope::declare(std::string_view name, Entry entry) {
  check_new_name(name, entry.kind == Kind::scratch);
  if (const Entry* taken = find(name); taken != nullptr && taken->kind != Kind::built_in) {
    fail_input("\"{}\" is already the name of {}", name, describe_kind(taken->kind));
  }
  entries_[std::string(name)] = entry;
}

const Scope::Entry* Scope::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

bool Scope::has_value(std::string_view name) const {
  return find(name) != nullptr && find(name)->kind <= Kind::let;
}

bool Scope::has_buffer(std::string_view name) const {
  return find(name) != nullptr && !has_value(name) && find(name)->kind != Kind::tensor_map;
}

std::string Scope::buffer(std::string_view name) const {
  if (has_buffer(name)) return std::string(name);
  if (find(name) != nullptr)
    fail_input("\"{}\" is {}, but a buffer is needed here", name, describe_kind(find(name)->kind));
  std::vector<std::string> known;
  for (const auto& [other, entry] : entries_) {
    if (has_buffer(other)) known.push_back(other);
  }
  fail_input("unknown buffer \"{}\"{}", abbreviate(name, 40), suggest(name, known));
}

void Scope::check(const Expression& expression, std::string_view extra) const {
  for (const std::string& name : expression.names()) {
    if (has_value(name) || name == extra) continue;
    if (name == occupancy_name) expression.fail("OCCUPANCY is known only inside a launch's grid(...)");
    if (name == seed_name) expression.fail("SEED is known only in a task's setup kernel");
    if (const Entry* entry = find(name)) {
      expression.fail(fmt::format(
          "\"{0}\" is {1}, which has no value here; a launch takes it whole, or as `{0} + COUNT` in CUDA",
          name, describe_kind(entry->kind)));
    }
    std::vector<std::string> known;
    known.reserve(entries_.size());
    for (const auto& [other, entry] : entries_) known.push_back(other);
    expression.fail(fmt::format("unknown name \"{}\"{}", name, suggest(name, known)));
  }
}

}  // namespace kf
