#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <span>
#include <vector>

#include "runtime/work.hpp"

namespace kf {

/// All that a kernel handle knows of one set of sizes. Launches read it with no lock.
struct SizeEntry {
  /// What is known of a search for these sizes.
  enum class Knowledge : std::uint8_t { unprepared, none, borrowed, start_won, winner };
  enum class Miss : std::uint8_t { none, seen, recorded, tuning, tuned, disturbed, failed };

  std::vector<std::int64_t> sizes;
  SizeEntry* next = nullptr;
  std::atomic<const LoadedKernel*> start = nullptr;
  std::atomic<const LoadedKernel*> winner = nullptr;
  std::atomic<Knowledge> knowledge = Knowledge::unprepared;
  std::atomic<Miss> miss = Miss::none;
  std::atomic<std::uint64_t> missed_launches = 0;
};

/// A hash table that only grows. `find`, `claim` and `all` take no lock, and the first two never allocate.
class SizeTable {
 public:
  using Key = std::span<const std::int64_t>;

  /// `spares` entries are made now, for `claim`.
  SizeTable(std::size_t size_count, std::size_t spares);

  SizeEntry* find(Key sizes) const;
  /// Finds the entry or adds a spare one. Null once the spares are used up.
  SizeEntry* claim(Key sizes);
  /// Finds the entry or adds a new one. One thread at a time.
  SizeEntry& add(Key sizes);
  /// Ordered by their sizes.
  std::vector<SizeEntry*> all() const;

 private:
  std::size_t bucket_of(Key sizes) const;
  SizeEntry* insert(SizeEntry& entry);

  std::array<std::atomic<SizeEntry*>, 1024> buckets_{};
  std::vector<SizeEntry> spares_;
  std::atomic<std::size_t> spares_used_ = 0;
  std::deque<SizeEntry> added_;
};

}  // namespace kf
