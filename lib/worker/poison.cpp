#include "worker/poison.hpp"

#include <fmt/format.h>

#include "task/verdict.hpp"

namespace kf {

std::uint8_t poison_byte(Poison poison, DataType type) {
  if (poison == Poison::large) return 0x5b;
  // All ones is a NaN in every float type, but as an integer it is -1, which kernels write on purpose.
  return traits(type).is_float ? 0xff : 0xa5;
}

std::uint64_t poison_bits(Poison poison, DataType type) {
  return poison_byte(poison, type) * 0x0101010101010101ULL >> (64 - (8 * traits(type).bytes));
}

void fill_bands(Buffer& buffer, std::uint8_t byte) {
  buffer.fill(-buffer.band_before(), buffer.band_before(), byte);
  buffer.fill(buffer.size(), buffer.band_after(), byte);
}

void verify_bands(Buffer& buffer, std::uint8_t byte, std::string_view name) {
  const char intact = static_cast<char>(byte);
  const std::string after = buffer.read(buffer.size(), buffer.band_after());
  if (const std::size_t at = after.find_first_not_of(intact); at != std::string::npos) {
    throw Rejection(Verdict::wrong,
                    fmt::format("writes out of bounds, {} bytes past the end of {}", at, name));
  }
  const std::string before = buffer.read(-buffer.band_before(), buffer.band_before());
  if (const std::size_t at = before.find_first_not_of(intact); at != std::string::npos) {
    throw Rejection(Verdict::wrong, fmt::format("writes out of bounds, {} bytes before the start of {}",
                                                before.size() - at, name));
  }
}

}  // namespace kf
