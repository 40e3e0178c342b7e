#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "base/error.hpp"

namespace kf {

/// Computes each key's value once, however many threads ask for it. If computing throws, the next to ask
/// tries again.
template <typename T>
class Memo {
 public:
  template <typename Compute>
  std::shared_ptr<const T> get(const std::string& key, const std::stop_token& stop, const Compute& compute) {
    std::unique_lock lock(mutex_);
    if (!settled_.wait(lock, stop, [&] { return !values_.contains(key) || values_[key]; })) fail_cancelled();
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    values_[key] = nullptr;  // Marks the key as in progress.
    lock.unlock();
    std::shared_ptr<const T> value;
    try {
      value = std::make_shared<const T>(compute());
    } catch (...) {
      lock.lock();
      values_.erase(key);
      settled_.notify_all();
      throw;
    }
    lock.lock();
    settled_.notify_all();
    return values_[key] = value;
  }

  /// Null unless the value is ready.
  std::shared_ptr<const T> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found != values_.end() ? found->second : nullptr;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any settled_;
  std::map<std::string, std::shared_ptr<const T>> values_;
};

}  // namespace kf
