// kf.h for C++17: handles that free themselves, and kf::Error in place of statuses. It is header-only, so it
// is as stable as the C API. What it does not wrap can be called on `get()`, inside kf::call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kf/error.hpp"
#include "kf/kf.h"

// The constructors are explicit, and C++17 cannot join an inline namespace to another.
// NOLINTBEGIN(modernize-return-braced-init-list,modernize-concat-nested-namespaces)
namespace kf {
// Keeps these names apart from the library's own, for programs that link it statically.
inline namespace wrapper {

/// Calls a function of kf.h with `arguments` and an error, which it throws.
template <typename Function, typename... Arguments>
void call(Function* function, Arguments... arguments) {
  kf_error* error = nullptr;
  const kf_status status = function(arguments..., &error);
  if (status == KF_OK) return;
  const std::unique_ptr<kf_error, void (*)(kf_error*)> owner(error, kf_error_destroy);
  throw Error(static_cast<ErrorKind>(status), kf_error_message(error));
}

template <typename Raw, void (*Destroy)(Raw*)>
class Handle {
 public:
  /// Calls a function of kf.h that gives a handle after `arguments`.
  template <typename Function, typename... Arguments>
  explicit Handle(Function* function, Arguments... arguments) {
    Raw* made = nullptr;
    call(function, arguments..., &made);
    raw_.reset(made);
  }

  Raw* get() const { return raw_.get(); }

 private:
  std::unique_ptr<Raw, void (*)(Raw*)> raw_{nullptr, Destroy};
};

class Task : public Handle<kf_task, kf_task_destroy> {
 public:
  using Handle::Handle;
};

class Result : public Handle<kf_result, kf_result_destroy> {
 public:
  using Handle::Handle;

  std::string json() const { return kf_result_json(get()); }
  double speedup() const { return kf_result_speedup(get()); }
  /// Empty if the shape has no winner.
  std::string source(std::size_t shape_index = 0) const {
    const char* text = kf_result_source(get(), shape_index);
    return text != nullptr ? text : "";
  }
};

/// Either may be empty. An exception from one ends the run, and then reaches the caller.
struct Callbacks {
  /// Gets JSON. Returning false ends the search.
  std::function<bool(std::string_view)> progress;
  std::function<void(const kf_reference_call&)> reference;
};

/// Where a launch goes: a CUstream, cudaStream_t or cl_command_queue, and scratch memory if it needs any.
struct Queue {
  void* stream = nullptr;
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
};

/// A CUdeviceptr as a buffer, since a number would be passed as a scalar.
inline void* device_pointer(std::uint64_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// A view of sizes in the task's order, for the length of one call.
class SizeList {
 public:
  SizeList(std::initializer_list<std::int64_t> sizes) : SizeList(sizes.begin(), sizes.size()) {}
  SizeList(const std::vector<std::int64_t>& sizes) : SizeList(sizes.data(), sizes.size()) {}

  const std::int64_t* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  SizeList(const std::int64_t* data, std::size_t size) : data_(data), size_(size) {}

  const std::int64_t* data_;
  std::size_t size_;
};

class Kernel : public Handle<kf_kernel, kf_kernel_destroy> {
 public:
  using Handle::Handle;

  void attach(void* stream) { call(kf_kernel_attach, get(), stream); }

  /// Returns the bytes of scratch memory that launches need.
  std::size_t prepare(SizeList sizes) {
    std::size_t scratch_bytes = 0;
    call(kf_kernel_prepare, get(), sizes.data(), sizes.size(), &scratch_bytes);
    return scratch_bytes;
  }

  /// A pointer or a cl_mem is a buffer. Anything else is a scalar, which must have the task's very type: 2.0F
  /// for an f32. nullptr gives a scalar the task's value.
  template <typename... Arguments>
  void launch(const Queue& queue, SizeList sizes, const Arguments&... arguments) {
    const std::array<void*, sizeof...(Arguments)> pointers{pointer_for(arguments)...};
    const kf_call request = describe(queue, sizes, pointers.data(), pointers.size());
    call(kf_kernel_launch, get(), &request);
  }

  /// Which kernel `launch` would run, and why. Without arguments, only the sizes are judged.
  template <typename... Arguments>
  Result explain(const Queue& queue, SizeList sizes, const Arguments&... arguments) const {
    const std::array<void*, sizeof...(Arguments)> pointers{pointer_for(arguments)...};
    const kf_call request =
        describe(queue, sizes, pointers.empty() ? nullptr : pointers.data(), pointers.size());
    return Result(kf_kernel_explain, get(), &request);
  }

  Result report() const { return Result(kf_kernel_report, get()); }
  /// Throws Error(cancelled) if misses are still being tuned after `seconds`.
  void wait(double seconds) { call(kf_kernel_wait, get(), seconds); }

 private:
  template <typename Argument>
  static void* pointer_for(const Argument& argument) {
    static_assert(std::is_trivially_copyable_v<Argument> && !std::is_array_v<Argument>,
                  "an argument is a device pointer, a cl_mem or a scalar");
    if constexpr (std::is_pointer_v<Argument> || std::is_null_pointer_v<Argument>) {
      return const_cast<void*>(static_cast<const void*>(argument));
    } else {
      return const_cast<Argument*>(&argument);
    }
  }

  static kf_call describe(const Queue& queue, SizeList sizes, void* const* arguments, std::size_t count) {
    kf_call request{};
    request.struct_size = sizeof request;
    request.size_count = sizes.size();
    request.sizes = sizes.data();
    request.argument_count = count;
    request.arguments = arguments;
    request.scratch = queue.scratch;
    request.scratch_bytes = queue.scratch_bytes;
    request.stream = queue.stream;
    return request;
  }
};

/// Carries `Callbacks` through the C API, and their exceptions around it.
class CallbackBridge {
 public:
  explicit CallbackBridge(const Callbacks& callbacks) : callbacks_(callbacks) {}

  /// Calls a function of kf.h that takes callbacks after `arguments`.
  template <typename Function, typename... Arguments>
  Result run(Function* function, Arguments... arguments) {
    kf_callbacks table{};
    table.struct_size = sizeof table;
    table.user_data = this;
    if (callbacks_.progress) table.progress = on_progress;
    if (callbacks_.reference) table.reference = on_reference;
    try {
      Result result(function, arguments..., &table);
      if (!failure_) return result;
    } catch (const Error&) {
      if (!failure_) throw;
    }
    std::rethrow_exception(failure_);
  }

 private:
  static std::int32_t on_progress(void* bridge, const char* json) {
    auto& self = *static_cast<CallbackBridge*>(bridge);
    return self.attempt([&] { return self.callbacks_.progress(json); });
  }

  static std::int32_t on_reference(void* bridge, const kf_reference_call* request) {
    auto& self = *static_cast<CallbackBridge*>(bridge);
    return self.attempt([&] {
      self.callbacks_.reference(*request);
      return true;
    });
  }

  template <typename Function>
  std::int32_t attempt(const Function& succeeds) noexcept {
    try {
      if (!failure_ && succeeds()) return 0;
    } catch (...) {
      failure_ = std::current_exception();
    }
    return 1;
  }

  const Callbacks& callbacks_;
  std::exception_ptr failure_;
};

/// Options are JSON text, and may be empty.
class Context : public Handle<kf_context, kf_context_destroy> {
 public:
  explicit Context(const std::string& config = "") : Handle(kf_context_create, config.c_str()) {}

  Task load_task(const std::string& path) const { return Task(kf_task_load, get(), path.c_str()); }
  Task parse_task(const std::string& text) const { return Task(kf_task_parse, get(), text.c_str()); }

  Result optimize(const Task& task, const std::string& options = "", const Callbacks& callbacks = {}) const {
    return CallbackBridge(callbacks).run(kf_optimize, get(), task.get(), options.c_str());
  }

  Result check(const Task& task, const std::string& candidate_path, const std::string& options = "",
               const Callbacks& callbacks = {}) const {
    return CallbackBridge(callbacks).run(kf_check, get(), task.get(), candidate_path.c_str(),
                                         options.c_str());
  }

  Result space(const Task& task) const { return Result(kf_space, get(), task.get()); }
  Result devices() const { return Result(kf_devices, get()); }

  Kernel kernel(const Task& task, const std::string& options = "") const {
    return Kernel(kf_kernel_create, get(), task.get(), options.c_str());
  }

  void add(const kf_strategy& strategy) const { call(kf_context_add_strategy, get(), &strategy); }
  void add(const kf_template& generator) const { call(kf_context_add_template, get(), &generator); }
  void add(const kf_evaluator& evaluator) const { call(kf_context_add_evaluator, get(), &evaluator); }
  void add(const kf_model& model) const { call(kf_context_add_model, get(), &model); }

  /// Safe from any thread.
  void cancel() const { kf_cancel(get()); }
};

}  // namespace wrapper
}  // namespace kf
// NOLINTEND(modernize-return-braced-init-list,modernize-concat-nested-namespaces)
