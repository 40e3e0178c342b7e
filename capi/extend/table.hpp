#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "../handles.hpp"
#include "base/c_struct.hpp"
#include "base/text_sink.hpp"
#include "engine/plugins.hpp"

namespace kf::capi {

/// Throws bad_input unless the name is fit for options, archives and file names.
std::string plugin_name(const char* name, std::string_view kind);

/// A copy of a host's callback table, which owns its `user_data` from `adopt` on.
template <typename Callbacks>
class Table {
 public:
  /// `kind` is such as "strategy".
  Table(const Callbacks* given, std::string_view kind)
      : callbacks_(copy_struct(given, kind, fmt::format("kf_{}", kind))),
        kind_(kind),
        name_(plugin_name(callbacks_.name, kind)) {}

  ~Table() {
    if (is_owner_) call_quietly(callbacks_.destroy, callbacks_.user_data);
  }

  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  void adopt() { is_owner_ = true; }
  const std::string& name() const { return name_; }
  const Callbacks* operator->() const { return &callbacks_; }

  /// Calls `function` with a sink after `arguments`, and returns what it wrote. Throws bad_input if it fails.
  template <typename Function, typename... Arguments>
  std::string call(std::string_view member, Function* function, Arguments... arguments) const {
    TextSink out;
    std::string cause;
    try {
      const int status = function(arguments..., out.get());
      if (status == 0) return out.take();
      cause = out.cause(status);
    } catch (const std::exception& error) {
      cause = error.what();
    } catch (...) {
      cause = "it threw an exception";
    }
    fail_input("the {} {} failed in {}: {}", kind_, name_, member, cause);
  }

  /// For the optional callbacks that free something.
  static void call_quietly(void (*function)(void*), void* data) noexcept {
    try {
      if (function != nullptr) function(data);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is no call left to fail.
    }
  }

 private:
  Callbacks callbacks_;
  std::string_view kind_;
  std::string name_;
  std::atomic<bool> is_owner_ = false;
};

template <typename Callbacks>
using SharedTable = std::shared_ptr<const Table<Callbacks>>;

/// Adds a factory that makes an `Adapter` from the table and the factory's own arguments.
template <typename Adapter, typename Callbacks, typename Registry>
void add_table(Registry& registry, const std::shared_ptr<Table<Callbacks>>& table) {
  registry.add(table->name(),
               [table](const auto&... arguments) { return std::make_unique<Adapter>(table, arguments...); });
  table->adopt();
}

}  // namespace kf::capi
