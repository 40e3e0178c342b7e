#include "calls.hpp"

#include <algorithm>

#include "base/c_struct.hpp"

namespace kf::capi {
namespace {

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

}  // namespace

Options options_for(const kf_context* context, const char* options_json, OptionSet set) {
  return parse_options(optional_text(options_json), set, required(context, "context")->defaults);
}

RunningCall::RunningCall(kf_context& context, const Task& task, const kf_callbacks* callbacks)
    : RunningCall(context, &task, callbacks) {}

RunningCall::RunningCall(kf_context& context, const kf_callbacks* callbacks)
    : RunningCall(context, nullptr, callbacks) {}

RunningCall::RunningCall(kf_context& context, const Task* task, const kf_callbacks* given)
    : context_(context) {
  const kf_callbacks callbacks =
      given != nullptr ? copy_struct(given, "callbacks", "kf_callbacks") : kf_callbacks{};
  if (callbacks.progress != nullptr) {
    hooks.progress = [callbacks](const Json& progress) {
      try {
        return callbacks.progress(callbacks.user_data, dump(progress).c_str()) == 0;
      } catch (...) {
        return false;  // Unwinding through the search would leave its threads waiting for this one.
      }
    };
  }
  if (callbacks.reference != nullptr && task != nullptr)
    hooks.reference = std::bind_front(call_reference, callbacks, std::cref(*task));
  const std::scoped_lock lock(context.mutex);
  context.running.push_back(&hooks.cancellation);
}

RunningCall::~RunningCall() {
  const std::scoped_lock lock(context_.mutex);
  context_.running.remove(&hooks.cancellation);
}

}  // namespace kf::capi
