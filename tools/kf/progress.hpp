#pragma once

#include <cstdint>
#include <string>

#include "interrupts.hpp"
#include "text.hpp"

namespace kf::cli {

/// Progress on standard error: one line that is redrawn on a terminal, and an occasional line in a log.
class ProgressBar {
 public:
  explicit ProgressBar(const Interrupts& interrupts);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// For kf_callbacks::progress, with the bar as user data.
  static std::int32_t callback(void* bar, const char* progress_json);

 private:
  void show(const Json& progress);

  const Interrupts& interrupts_;
  bool is_terminal_;
  double next_log_s_ = 2;
};

}  // namespace kf::cli
