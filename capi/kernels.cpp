#include <fmt/ranges.h>
#include <unistd.h>

#include "base/c_struct.hpp"
#include "calls.hpp"
#include "engine/hosting/open_kernel.hpp"
#include "runtime/export/export.hpp"

struct kf_kernel {
  std::unique_ptr<kf::HostedKernel> kernel;
  pid_t owner = ::getpid();
};

using namespace kf;
using namespace kf::capi;

namespace {

/// A request that the driver refuses is the caller's to mend.
template <typename Act>
auto with_kernel(kf_kernel* handle, const Act& act) {
  try {
    return act(*required(handle, "kernel")->kernel);
  } catch (const DeviceError& error) {
    if (error.kind() == DeviceError::Kind::refused) fail_input("{}", error.what());
    if (error.kind() == DeviceError::Kind::out_of_memory) fail_missing("{}", error.what());
    fail_internal("the context has failed, through this kernel or earlier work: {}", error.what());
  }
}

std::span<const std::int64_t> read_sizes(const Task& task, const int64_t* sizes, size_t count) {
  if (count != task.size_names.size()) {
    fail_input("{} takes {} sizes ({}), not {}", task.name, task.size_names.size(),
               fmt::join(task.size_names, ", "), count);
  }
  if (count > 0) required(sizes, "sizes");
  return {sizes, count};
}

Call read_call(const Task& task, const kf_call* given, bool needs_arguments) {
  const kf_call call = copy_struct(given, "call", "kf_call");
  const auto sizes = read_sizes(task, call.sizes, call.size_count);
  if (needs_arguments) required(call.arguments, "call->arguments");
  if (call.arguments != nullptr && call.argument_count != task.arguments.size()) {
    std::vector<std::string> names;
    names.reserve(task.arguments.size());
    for (const Argument& argument : task.arguments) names.push_back(argument.name);
    fail_input("{} takes {} arguments ({}), not {}", task.name, names.size(), fmt::join(names, ", "),
               call.argument_count);
  }
  return {sizes, call.arguments, call.scratch, call.scratch_bytes, call.stream};
}

}  // namespace

kf_status kf_kernel_create(kf_context* context, const kf_task* task, const char* options_json,
                           kf_kernel** out, kf_error** error) {
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::kernel);
    return open_kernel(required(task, "task")->task, options);
  });
}

kf_status kf_kernel_attach(kf_kernel* kernel, void* stream, kf_error** error) {
  return guard(error, [&] { with_kernel(kernel, [&](HostedKernel& own) { own.attach(stream); }); });
}

kf_status kf_kernel_prepare(kf_kernel* kernel, const int64_t* sizes, size_t count, size_t* scratch_bytes,
                            kf_error** error) {
  return guard(error, [&] {
    if (scratch_bytes != nullptr) *scratch_bytes = 0;
    const std::size_t bytes = with_kernel(
        kernel, [&](HostedKernel& own) { return own.prepare(read_sizes(own.task(), sizes, count)); });
    if (scratch_bytes != nullptr) *scratch_bytes = bytes;
  });
}

kf_status kf_kernel_launch(kf_kernel* kernel, const kf_call* call, kf_error** error) {
  return guard(error, [&] {
    with_kernel(kernel, [&](HostedKernel& own) { own.launch(read_call(own.task(), call, true)); });
  });
}

kf_status kf_kernel_explain(kf_kernel* kernel, const kf_call* call, kf_result** out, kf_error** error) {
  return produce(out, error, [&] {
    return with_kernel(
        kernel, [&](const HostedKernel& own) { return own.explain(read_call(own.task(), call, false)); });
  });
}

kf_status kf_kernel_report(kf_kernel* kernel, kf_result** out, kf_error** error) {
  return produce(out, error,
                 [&] { return with_kernel(kernel, [](const HostedKernel& own) { return own.report(); }); });
}

kf_status kf_kernel_wait(kf_kernel* kernel, double seconds, kf_error** error) {
  return guard(error, [&] {
    if (!(seconds >= 0)) fail_input("seconds is {}; it must be 0 or more", seconds);
    if (!required(kernel, "kernel")->kernel->wait(seconds))
      throw Error(ErrorKind::cancelled, fmt::format("misses were still being tuned after {} s", seconds));
  });
}

void kf_kernel_destroy(kf_kernel* kernel) {
  // A forked child has neither the background thread nor a driver that it may call.
  if (kernel != nullptr && kernel->owner != ::getpid()) std::ignore = kernel->kernel.release();
  delete kernel;
}

kf_status kf_export(kf_context* context, const char* lock_path, const char* options_json, kf_result** out,
                    kf_error** error) {
  return produce(out, error, [&] {
    // The context's device is for running, and export runs nothing.
    required(context, "context");
    const Options options = parse_options(optional_text(options_json), OptionSet::export_lock);
    return export_lock({required(lock_path, "lock_path"), options.out, options.checks_lock,
                        options.locked_task, options.kernel_name, options.device});
  });
}
