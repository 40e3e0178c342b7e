#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "task/data_type.hpp"

namespace kf {

struct NpyHeader {
  std::optional<DataType> type;  ///< Empty for opaque elements, which is how NumPy stores bf16 and fp8.
  int element_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> dims;
  std::size_t data_offset = 0;

  static constexpr std::size_t max_bytes = 1 << 16;
};

/// `start` is the file's first bytes, up to NpyHeader::max_bytes. Throws bad_input with the cause alone.
NpyHeader parse_npy_header(std::string_view start);

/// Of a file in C order. `type` must be one that NumPy has.
std::string format_npy_header(DataType type, const std::vector<std::int64_t>& dims);

}  // namespace kf
