#pragma once

#include <cstdint>
#include <string_view>

#include "kf/device.hpp"
#include "task/data_type.hpp"

namespace kf {

/// What unwritten memory holds. A NaN spreads through sums but hides in a maximum, and a large number does
/// the opposite, so runs alternate.
enum class Poison : std::uint8_t { nan, large };

inline Poison poison_for_run(int run) {
  return run % 2 == 0 ? Poison::nan : Poison::large;
}

std::uint8_t poison_byte(Poison poison, DataType type);
/// One element's worth of the byte.
std::uint64_t poison_bits(Poison poison, DataType type);

/// Around outputs and scratch. It differs from every poison, so copying an input's band into it shows.
constexpr std::uint8_t output_band_byte = 0xe7;

void fill_bands(Buffer& buffer, std::uint8_t byte);
/// Throws Rejection if a band holds anything but `byte`.
void verify_bands(Buffer& buffer, std::uint8_t byte, std::string_view name);

}  // namespace kf
