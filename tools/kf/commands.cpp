#include "commands.hpp"

#include <fmt/format.h>

#include <memory>

#include "interrupts.hpp"
#include "kf/kf.h"
#include "progress.hpp"
#include "summary.hpp"

namespace kf::cli {
namespace {

template <typename Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

struct Failure {
  kf_status status;
  std::string message;
};

/// Calls a function of kf.h whose last two parameters are its handle and its error.
template <typename Handle, typename Function, typename... Args>
Owned<Handle> call(void (*destroy)(Handle*), Function function, Args... args) {
  Handle* handle = nullptr;
  kf_error* error = nullptr;
  const kf_status status = function(args..., &handle, &error);
  const Owned<kf_error> owned_error(error, kf_error_destroy);
  if (status != KF_OK) throw Failure{status, kf_error_message(error)};
  return {handle, destroy};
}

std::string json_text(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string options_text(const Invocation& invocation) {
  Json options(invocation.options);
  if (invocation.no_certify) options["no-certify"] = true;
  if (!invocation.priors.empty()) options["prior"] = invocation.priors;
  return json_text(options);
}

Owned<kf_result> execute(const Invocation& invocation) {
  const std::string& command = invocation.command;
  const std::string options = options_text(invocation);
  const auto context =
      call(kf_context_destroy, kf_context_create, command == "space" ? options.c_str() : nullptr);
  if (command == "devices") return call(kf_result_destroy, kf_devices, context.get());
  if (command == "replay")
    return call(kf_result_destroy, kf_replay, context.get(), invocation.subject.c_str(), options.c_str());
  if (command == "init")
    return call(kf_result_destroy, kf_init_task, context.get(), invocation.subject.c_str(), options.c_str());
  const auto task = call(kf_task_destroy, kf_task_load, context.get(), invocation.subject.c_str());
  if (command == "space") return call(kf_result_destroy, kf_space, context.get(), task.get());

  const Interrupts interrupts(context.get());
  ProgressBar bar(interrupts);
  const kf_callbacks callbacks{
      .struct_size = sizeof callbacks, .user_data = &bar, .progress = ProgressBar::callback};
  if (command == "check") {
    return call(kf_result_destroy, kf_check, context.get(), task.get(), invocation.candidate.c_str(),
                options.c_str(), &callbacks);
  }
  return call(kf_result_destroy, kf_optimize, context.get(), task.get(), options.c_str(), &callbacks);
}

}  // namespace

int report_error(int status, const std::string& message, bool json) {
  fmt::print(stderr, "kf: error: {}\n", printable(message));
  if (json) fmt::print("{}\n", json_text({{"format", 1}, {"error", message}, {"status", status}}, 2));
  return status;
}

int run(const Invocation& invocation) {
  try {
    const Json result = Json::parse(kf_result_json(execute(invocation).get()));
    for (const Json& warning : result.value("warnings", Json::array())) {
      fmt::print(stderr, "kf: warning: {}\n", printable(warning.get<std::string>()));
    }
    fmt::print("{}",
               invocation.json ? json_text(result, 2) + "\n" : printable(summarize(invocation, result)));
    if (std::fflush(stdout) != 0) return report_error(KF_MISSING, "cannot write to standard output", false);
    return invocation.command == "check" && result["verdict"] != "correct" ? 1 : 0;
  } catch (const Failure& failure) {
    constexpr int interrupted = 130;
    return report_error(failure.status == KF_CANCELLED ? interrupted : failure.status, failure.message,
                        invocation.json);
  }
}

}  // namespace kf::cli
