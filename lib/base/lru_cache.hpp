#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <string>

namespace kf {

/// Keeps the most recently used values within a total cost. Meant for dozens of entries.
template <typename T>
class LruCache {
 public:
  explicit LruCache(std::int64_t capacity) : capacity_(capacity) {}

  /// Makes room before it calls `make`. A value that costs more than the capacity is kept alone.
  template <typename Make>
  std::shared_ptr<T> get(const std::string& key, std::int64_t cost, const Make& make) {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      std::int64_t total = cost;
      entries_.remove_if([&](const Entry& entry) { return (total += entry.cost) > capacity_; });
      entries_.push_front({key, cost, make()});
    }
    return entries_.front().value;
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    std::string key;
    std::int64_t cost;
    std::shared_ptr<T> value;
  };
  std::int64_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace kf
