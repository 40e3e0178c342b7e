#include <algorithm>
#include <cstring>

#include "engine/devices.hpp"
#include "engine/engine.hpp"
#include "handles.hpp"
#include "search/replay.hpp"

using namespace kf;
using namespace kf::capi;

namespace {

/// A caller built against an older header passes a shorter struct; a newer one, a longer struct.
kf_callbacks copy_callbacks(const kf_callbacks* given) {
  constexpr std::size_t plausible_bytes = 4096;
  kf_callbacks copy{};
  if (given == nullptr) return copy;
  const std::size_t size = given->struct_size;
  if (size < sizeof size || size > plausible_bytes || size % sizeof(void*) != 0) {
    fail_input("callbacks->struct_size is {}; set it to sizeof(kf_callbacks)", size);
  }
  const auto* bytes = reinterpret_cast<const char*>(given);
  const std::size_t known = std::min(size, sizeof copy);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    fail_input("callbacks sets a member that kf {} does not know; upgrade the library", KF_VERSION);
  }
  std::memcpy(&copy, given, known);
  return copy;
}

void call_reference(const kf_callbacks& callbacks, const Task& task, const Sizes& sizes,
                    std::vector<std::string>& arguments) {
  std::vector<std::int64_t> values;
  std::vector<void*> pointers;
  std::vector<std::size_t> bytes;
  std::ranges::transform(task.size_names, std::back_inserter(values),
                         [&](const std::string& name) { return sizes.at(name); });
  for (std::string& argument : arguments) {
    pointers.push_back(argument.data());
    bytes.push_back(argument.size());
  }
  const kf_reference_call call{sizeof call,     values.size(),   values.data(),
                               pointers.size(), pointers.data(), bytes.data()};
  if (const int status = callbacks.reference(callbacks.user_data, &call); status != 0)
    fail_input("the reference callback returned {}", status);
}

/// A call's hooks, which kf_cancel can reach for as long as this lives.
class RunningCall {
 public:
  RunningCall(kf_context& context, const Task& task, const kf_callbacks* given) : context_(context) {
    const kf_callbacks callbacks = copy_callbacks(given);
    if (callbacks.progress != nullptr) {
      hooks.progress = [callbacks](const Json& progress) {
        try {
          return callbacks.progress(callbacks.user_data, dump(progress).c_str()) == 0;
        } catch (...) {
          return false;  // Unwinding through the search would leave its threads waiting for this one.
        }
      };
    }
    if (callbacks.reference != nullptr)
      hooks.reference = std::bind_front(call_reference, callbacks, std::cref(task));
    const std::scoped_lock lock(context.mutex);
    context.running.push_back(&hooks.cancellation);
  }

  ~RunningCall() {
    const std::scoped_lock lock(context_.mutex);
    context_.running.remove(&hooks.cancellation);
  }

  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;

  Hooks hooks;

 private:
  kf_context& context_;
};

Options options_for(const kf_context* context, const char* options_json, OptionSet set) {
  return parse_options(optional_text(options_json), set, required(context, "context")->defaults);
}

}  // namespace

kf_status kf_optimize(kf_context* context, const kf_task* task, const char* options_json,
                      const kf_callbacks* callbacks, kf_result** out, kf_error** error) {
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::optimize);
    RunningCall call(*context, required(task, "task")->task, callbacks);
    return optimize(task->task, options, call.hooks);
  });
}

kf_status kf_check(kf_context* context, const kf_task* task, const char* candidate_path,
                   const char* options_json, const kf_callbacks* callbacks, kf_result** out,
                   kf_error** error) {
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::check);
    RunningCall call(*context, required(task, "task")->task, callbacks);
    return check(task->task, load_source(required(candidate_path, "candidate_path")), options, call.hooks);
  });
}

kf_status kf_space(kf_context* context, const kf_task* task, kf_result** out, kf_error** error) {
  return produce(out, error, [&] {
    return count_space(required(task, "task")->task, required(context, "context")->defaults);
  });
}

kf_status kf_devices(kf_context* context, kf_result** out, kf_error** error) {
  return produce(out, error, [&] { return list_devices(required(context, "context")->defaults); });
}

kf_status kf_replay(kf_context* context, const char* space_path, const char* options_json, kf_result** out,
                    kf_error** error) {
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::replay);
    ReplayRequest request{.space = required(space_path, "space_path"),
                          .first_seed = options.seed,
                          .strategy = options.strategy,
                          .priors = options.priors};
    request.evaluations = options.evaluations.value_or(request.evaluations);
    request.seeds = options.seeds.value_or(request.seeds);
    request.parallel = options.parallel.value_or(request.parallel);
    return replay(request);
  });
}

kf_status kf_init_task(kf_context* context, const char* kernel_path, const char* options_json,
                       kf_result** out, kf_error** error) {
  return produce(out, error, [&] {
    return draft(required(kernel_path, "kernel_path"), options_for(context, options_json, OptionSet::init));
  });
}

void kf_cancel(kf_context* context) {
  if (context == nullptr) return;
  const std::scoped_lock lock(context->mutex);
  for (Cancellation* cancellation : context->running) cancellation->request();
}
