#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "task/task.hpp"

namespace kf {

constexpr std::string_view occupancy_name = "OCCUPANCY";
constexpr std::string_view seed_name = "SEED";

/// SM_COUNT and the other limits that directives may name.
Bindings device_limits(const DeviceInfo& device);

/// Throws unless `name` can stand for something in a directive. A buffer is never part of an expression, so
/// it may be called `in`.
void check_new_name(std::string_view name, bool is_buffer = false);

/// The names that a candidate's directives can use.
class Scope {
 public:
  enum class Kind : std::uint8_t { built_in, size, scalar, knob, let, input, output, scratch, tensor_map };
  struct Entry {
    Kind kind;
    DataType type = DataType::i32;
  };

  Scope(const Task& task, bool has_seed);

  /// Throws if the name is taken by anything but a built-in.
  void declare(std::string_view name, Entry entry);
  /// Null if the name is unknown.
  const Entry* find(std::string_view name) const;
  bool has_value(std::string_view name) const;
  bool has_buffer(std::string_view name) const;
  /// Throws, with a suggestion, unless the name is a buffer's.
  std::string buffer(std::string_view name) const;
  /// Throws for the first name that has no value, unless it is `extra`.
  void check(const Expression& expression, std::string_view extra = {}) const;

 private:
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace kf
