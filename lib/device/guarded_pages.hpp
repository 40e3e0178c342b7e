#pragma once

#include <cstdint>

#include "device/guard_layout.hpp"

namespace kf {

/// Host memory between unmapped pages, for devices whose kernels are native code.
class GuardedPages {
 public:
  /// Throws DeviceError(out_of_memory).
  GuardedPages(std::int64_t bytes, Placement placement);
  ~GuardedPages();
  GuardedPages(const GuardedPages&) = delete;
  GuardedPages& operator=(const GuardedPages&) = delete;

  char* data() const { return reserved_ + GuardLayout::unmapped_bytes + layout_.offset; }
  const GuardLayout& layout() const { return layout_; }
  void protect(Protection protection);

 private:
  GuardLayout layout_;
  char* reserved_;
};

}  // namespace kf
