#pragma once

#include "handles.hpp"

namespace kf::capi {

/// A call's options over its context's. Throws bad_input if `context` is null.
Options options_for(const kf_context* context, const char* options_json, OptionSet set);

/// A call's hooks, which kf_cancel can reach for as long as this lives.
class RunningCall {
 public:
  /// `callbacks` may be null. `task` must outlive this.
  RunningCall(kf_context& context, const Task& task, const kf_callbacks* callbacks);
  /// For a call that has no task, and so no reference.
  explicit RunningCall(kf_context& context, const kf_callbacks* callbacks = nullptr);
  ~RunningCall();
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;

  Hooks hooks;

 private:
  RunningCall(kf_context& context, const Task* task, const kf_callbacks* given);

  kf_context& context_;
};

}  // namespace kf::capi
