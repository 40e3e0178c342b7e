#include "calls.hpp"
#include "engine/profiling.hpp"

kf_status kf_profile(kf_context* context, const kf_task* task, const char* candidate_path,
                     const char* options_json, const kf_callbacks* callbacks, kf_result** out,
                     kf_error** error) {
  using namespace kf;
  using namespace kf::capi;
  return produce(out, error, [&] {
    const Options options = options_for(context, options_json, OptionSet::profile);
    RunningCall call(*context, required(task, "task")->task, callbacks);
    const auto source = candidate_path != nullptr ? std::optional(load_source(candidate_path)) : std::nullopt;
    return profile(task->task, source, options, call.hooks);
  });
}
