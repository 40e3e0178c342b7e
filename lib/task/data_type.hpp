#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kf {

/// In the order of the constants in kernels/number_formats.h, which converts values.
enum class DataType : std::uint8_t {
  f64,
  f32,
  f16,
  bf16,
  e4m3,
  e5m2,
  i64,
  i32,
  i16,
  i8,
  u64,
  u32,
  u16,
  u8,
  boolean
};

struct DataTypeTraits {
  std::string_view name;
  int bytes;
  bool is_float;
  double lowest;    ///< The least finite value. For 64-bit integers, the nearest double inside the range.
  double highest;   ///< The greatest finite value, likewise.
  double epsilon;   ///< The gap between 1 and the next value; 0 for integers.
  double smallest;  ///< The least positive normal value; 1 for integers.
};

const DataTypeTraits& traits(DataType type);
/// Also takes common other spellings, such as "float32" and "F32".
std::optional<DataType> parse_data_type(std::string_view name);
std::vector<std::string> data_type_names();

}  // namespace kf
