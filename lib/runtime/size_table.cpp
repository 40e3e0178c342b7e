#include "runtime/size_table.hpp"

#include <algorithm>

namespace kf {
namespace {

SizeEntry* find_in_chain(SizeEntry* entry, SizeTable::Key sizes) {
  while (entry != nullptr && !std::ranges::equal(entry->sizes, sizes)) entry = entry->next;
  return entry;
}

}  // namespace

SizeTable::SizeTable(std::size_t size_count, std::size_t spares) : spares_(spares) {
  for (SizeEntry& entry : spares_) entry.sizes.resize(size_count);
}

std::size_t SizeTable::bucket_of(Key sizes) const {
  std::uint64_t hash = 0;
  for (const std::int64_t size : sizes) {
    hash = (hash ^ static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32;
  }
  return hash % buckets_.size();
}

SizeEntry* SizeTable::find(Key sizes) const {
  return find_in_chain(buckets_[bucket_of(sizes)].load(std::memory_order_acquire), sizes);
}

/// Returns another thread's entry if that came first.
SizeEntry* SizeTable::insert(SizeEntry& entry) {
  std::atomic<SizeEntry*>& head = buckets_[bucket_of(entry.sizes)];
  for (SizeEntry* first = head.load();;) {
    if (SizeEntry* other = find_in_chain(first, entry.sizes)) return other;
    entry.next = first;
    if (head.compare_exchange_weak(first, &entry)) return &entry;
  }
}

SizeEntry* SizeTable::claim(Key sizes) {
  if (SizeEntry* known = find(sizes)) return known;
  const std::size_t index = spares_used_++;
  if (index >= spares_.size()) return nullptr;
  std::ranges::copy(sizes, spares_[index].sizes.begin());
  return insert(spares_[index]);
}

SizeEntry& SizeTable::add(Key sizes) {
  if (SizeEntry* known = find(sizes)) return *known;
  added_.emplace_back().sizes.assign(sizes.begin(), sizes.end());
  return *insert(added_.back());
}

std::vector<SizeEntry*> SizeTable::all() const {
  std::vector<SizeEntry*> entries;
  for (const std::atomic<SizeEntry*>& head : buckets_) {
    for (SizeEntry* entry = head.load(); entry != nullptr; entry = entry->next) entries.push_back(entry);
  }
  std::ranges::sort(entries, {}, &SizeEntry::sizes);
  return entries;
}

}  // namespace kf
