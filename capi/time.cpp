#include "base/error.hpp"
#include "calls.hpp"
#include "engine/stopwatch.hpp"

using namespace kf;
using namespace kf::capi;

kf_status kf_time(kf_context* context, const kf_task* task, const char* candidate_path,
                  const char* options_json, const kf_callbacks* callbacks, kf_result** out,
                  kf_error** error) {
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::check);
    if (!options.out.empty()) fail_input("option out: timing writes no files");
    RunningCall call(*context, required(task, "task")->task, callbacks);
    const auto source = candidate_path != nullptr ? std::optional(load_source(candidate_path)) : std::nullopt;
    return time_kernel(task->task, source, options, call.hooks);
  });
}
