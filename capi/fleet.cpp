#include "calls.hpp"
#include "engine/fleet_service.hpp"

kf_status kf_serve(kf_context* context, const char* options_json, const kf_callbacks* callbacks,
                   kf_result** out, kf_error** error) {
  return kf::capi::produce(out, error, [&] {
    const kf::Options options = kf::capi::options_for(context, options_json, kf::OptionSet::serve);
    kf::capi::RunningCall call(*context, callbacks);
    return kf::serve_fleet(options, call.hooks);
  });
}
