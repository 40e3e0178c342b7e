#pragma once

#include <list>
#include <mutex>
#include <string>

#include "base/error.hpp"
#include "engine/hooks.hpp"
#include "engine/options.hpp"
#include "kf/kf.h"

struct kf_context {
  kf::Options defaults;
  std::mutex mutex;
  std::list<kf::Cancellation*> running;
};

struct kf_task {
  kf::Task task;
};

struct kf_result {
  explicit kf_result(kf::Json value) : json(std::move(value)), text(kf::dump(json)) {}
  kf::Json json;
  std::string text;
};

struct kf_error {
  kf_status status;
  std::string message;
};

namespace kf::capi {

/// Turns the exception in flight into a status.
kf_status report_exception(kf_error** error) noexcept;

/// The one wrapper of every entry point: nothing that `act` throws escapes.
template <typename Act>
kf_status guard(kf_error** error, const Act& act) noexcept {
  if (error != nullptr) *error = nullptr;
  try {
    act();
    return KF_OK;
  } catch (...) {
    return report_exception(error);
  }
}

/// For an entry point that returns a handle, whose contents `make` gives.
template <typename Handle, typename Make>
kf_status produce(Handle** out, kf_error** error, const Make& make) noexcept {
  return guard(error, [&] {
    if (out == nullptr) fail_input("out is null");
    *out = nullptr;
    *out = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): guard catches it.
  });
}

template <typename T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail_input("{} is null", name);
  return pointer;
}

inline std::string_view optional_text(const char* text) {
  return text != nullptr ? text : "";
}

}  // namespace kf::capi
