#include "profile/architectures.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.hpp"

namespace kf {
namespace {

struct Architecture {
  int arch;
  int warps, blocks, shared_kib;  ///< From the CUDA programming guide's table of compute capabilities.
  const char* card;
  int sm_count, cache_mib;
  double bytes_per_us;
};

constexpr auto architectures = std::to_array<Architecture>({
    {75, 32, 16, 64, "T4", 40, 4, 320e3},
    {80, 64, 32, 164, "A100", 108, 40, 2039e3},
    {86, 48, 16, 100, "RTX 3090", 82, 6, 936e3},
    {87, 48, 16, 164, "AGX Orin", 16, 4, 205e3},
    {89, 48, 24, 100, "RTX 4090", 128, 72, 1008e3},
    {90, 64, 32, 228, "H100", 132, 50, 3352e3},
    {100, 64, 32, 228, "B200", 148, 126, 7700e3},
    {120, 48, 24, 100, "RTX 5090", 170, 96, 1792e3},
});

}  // namespace

SmLimits sm_limits(int arch) {
  // From Blackwell on, the members of a family share their limits.
  const auto* found =
      std::ranges::find(architectures, arch >= 100 ? arch / 10 * 10 : arch, &Architecture::arch);
  if (found == architectures.end()) fail_missing("kf does not know the limits of sm_{}", arch);
  return {found->warps, found->blocks, std::int64_t{found->shared_kib} << 10, arch >= 80 ? 1024 : 0};
}

DeviceInfo assumed_cuda_device(int arch) {
  const auto* found = std::ranges::find(architectures, arch, &Architecture::arch);
  if (found == architectures.end()) {
    std::vector<int> known;
    std::ranges::transform(architectures, std::back_inserter(known), &Architecture::arch);
    fail_input("option arch: kf can assume {}, but not {}", fmt::join(known, ", "), arch);
  }
  const SmLimits limits = sm_limits(arch);
  return {.id = "cuda:0",
          .name = fmt::format("{} (assumed)", found->card),
          .arch = arch,
          .sm_count = found->sm_count,
          .max_shared_bytes = limits.shared_bytes - limits.reserved_bytes,
          .max_threads = 1024,
          .max_block = {1024, 1024, 64},
          .max_grid = {(std::int64_t{1} << 31) - 1, 65535, 65535},
          .cache_bytes = std::int64_t{found->cache_mib} << 20,
          .peak_bytes_per_us = found->bytes_per_us};
}

}  // namespace kf
