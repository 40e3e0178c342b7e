#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <vector>

namespace kf {

/// What the user should know of a run that went on regardless. Safe to share between threads.
class Warnings {
 public:
  /// Repeats are dropped.
  void add(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::find(texts_, text) == texts_.end()) texts_.push_back(text);
  }

  void add(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) add(text);
  }

  std::vector<std::string> all() const {
    const std::scoped_lock lock(mutex_);
    return texts_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> texts_;
};

}  // namespace kf
