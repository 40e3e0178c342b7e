#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.hpp"

namespace kf {

/// Reads a binary from the front. Throws Error(missing) rather than pass its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::uint64_t offset = 0) : size_(bytes.size()), rest_(bytes) {
    take(offset);
  }

  bool is_done() const { return rest_.empty(); }
  std::size_t offset() const { return size_ - rest_.size(); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail_missing("the binary is cut short, or is not a cubin");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <typename T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  /// Up to a zero byte, which is skipped.
  std::string_view text() {
    const std::string_view taken = take(rest_.find('\0'));
    take(1);
    return taken;
  }

  /// DWARF's variable-length integer.
  std::int64_t leb128(bool is_signed = false) {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 63; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0) value |= ~std::uint64_t{0} << (shift + 7);
      break;
    }
    return static_cast<std::int64_t>(value);
  }

 private:
  std::size_t size_;
  std::string_view rest_;
};

}  // namespace kf
