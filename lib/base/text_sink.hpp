#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "kf/plugin.h"

namespace kf {

/// Collects what a plug-in writes to a kf_sink.
class TextSink {
 public:
  TextSink() = default;
  TextSink(const TextSink&) = delete;
  TextSink& operator=(const TextSink&) = delete;

  kf_sink* get() { return &sink_; }

  /// Throws std::bad_alloc if something was lost.
  std::string take() {
    if (is_incomplete_) throw std::bad_alloc();
    return std::exchange(text_, {});
  }

  /// What a function that returned `status` gave as its cause.
  std::string cause(int status) const {
    constexpr std::size_t longest = 2000;
    return trim(text_).empty() ? "it returned " + std::to_string(status) : abbreviate(trim(text_), longest);
  }

 private:
  static void append(kf_sink* sink, const void* data, std::size_t bytes) noexcept {
    if (sink == nullptr || data == nullptr) return;
    auto& self = *static_cast<TextSink*>(sink->state);
    try {
      self.text_.append(static_cast<const char*>(data), bytes);
    } catch (const std::exception&) {
      self.is_incomplete_ = true;  // An exception must not pass through C.
    }
  }

  kf_sink sink_{sizeof(kf_sink), this, append};
  std::string text_;
  bool is_incomplete_ = false;
};

}  // namespace kf
