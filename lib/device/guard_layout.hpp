#pragma once

#include <algorithm>
#include <cstdint>

#include "base/rounding.hpp"
#include "kf/device.hpp"

namespace kf {

/// Where a buffer lies in whole pages that have unmapped space on both sides.
struct GuardLayout {
  static constexpr std::int64_t alignment = 256;
  static constexpr std::int64_t band_bytes = 1024;
  /// Wide enough that an access several rows out of bounds still lands in it. It costs only address space.
  static constexpr std::int64_t unmapped_bytes = std::int64_t{64} << 20;

  GuardLayout(std::int64_t bytes, Placement placement, std::int64_t page_bytes) {
    const std::int64_t aligned = round_up(bytes, alignment);
    const bool at_end = placement == Placement::guard_end;
    mapped_bytes = round_up(aligned + band_bytes, page_bytes);
    offset = at_end ? mapped_bytes - aligned : 0;
    band_before = at_end ? band_bytes : 0;
    band_after = aligned - bytes + (at_end ? 0 : band_bytes);
  }

  std::int64_t reserved_bytes() const { return mapped_bytes + (2 * unmapped_bytes); }

  std::int64_t mapped_bytes;
  std::int64_t offset;  ///< Of the buffer, in the mapped part.
  std::int64_t band_before;
  std::int64_t band_after;
};

}  // namespace kf
