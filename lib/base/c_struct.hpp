#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>

#include "base/error.hpp"

namespace kf {

/// Reads a struct that starts with `struct_size`. A caller built against an older header passes a shorter
/// one, whose missing members are zero here; a newer one passes a longer one, whose unknown members must be
/// zero. `name` is the parameter's, and `type` the struct's. It allocates only to throw.
template <typename Struct>
Struct copy_struct(const Struct* given, std::string_view name, std::string_view type) {
  constexpr std::size_t plausible_bytes = 4096;
  if (given == nullptr) fail_input("{} is null", name);
  const auto* bytes = reinterpret_cast<const char*>(given);
  std::size_t size = 0;
  std::memcpy(&size, bytes, sizeof size);
  if (size < sizeof size || size > plausible_bytes || size % sizeof(void*) != 0)
    fail_input("{}->struct_size is {}; set it to sizeof({})", name, size, type);
  const std::size_t known = std::min(size, sizeof(Struct));
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; }))
    fail_input("{} sets a member that kf {} does not know; upgrade the library", name, KF_VERSION);
  Struct copy{};
  std::memcpy(&copy, bytes, known);
  return copy;
}

}  // namespace kf
