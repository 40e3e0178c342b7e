#include "task/npy.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.hpp"
#include "task/kernels/number_formats.h"
#include "task/place.hpp"
#include "task/reading/npy_header.hpp"

namespace kf {
namespace {

constexpr std::int64_t npy_piece_bytes = 1 << 18;
/// How much of a file in Fortran order is rearranged at a time.
constexpr std::int64_t npy_window_bytes = 32 << 20;

/// Reads at any offset, through a buffer.
class SeekableFile {
 public:
  explicit SeekableFile(const fs::path& path)
      : path_(path.string()), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status{};
    if (!file_ || ::fstat(file_.get(), &status) != 0) fail_input("{}: cannot read: {}", path_, errno_text());
    if (!S_ISREG(status.st_mode)) fail_input("{}: cannot read: this is not a regular file", path_);
    size_ = status.st_size;
  }

  std::int64_t size() const { return size_; }

  /// Valid until the next call.
  std::string_view read(std::int64_t offset, std::int64_t bytes) {
    constexpr std::int64_t least_bytes = 1 << 14;
    if (offset < start_ || offset + bytes > start_ + std::ssize(buffer_)) {
      start_ = offset;
      buffer_.resize(std::max(bytes, std::min(least_bytes, size_ - offset)));
      for (std::int64_t done = 0; done < std::ssize(buffer_);) {
        const ssize_t count =
            ::pread(file_.get(), buffer_.data() + done, buffer_.size() - done, offset + done);
        if (count == 0) fail_input("{}: the file shrank while it was read", path_);
        if (count < 0 && errno != EINTR) fail_input("{}: cannot read: {}", path_, errno_text());
        done += std::max<ssize_t>(count, 0);
      }
    }
    return std::string_view(buffer_).substr(offset - start_, bytes);
  }

 private:
  std::string path_;
  Descriptor file_;
  std::int64_t size_ = 0;
  std::int64_t start_ = 0;
  std::string buffer_;
};

std::vector<std::int64_t> without_unit_axes(std::vector<std::int64_t> dims) {
  std::erase(dims, 1);
  return dims;
}

void check_npy_fits(const NpyHeader& header, const BufferSpec& spec, std::int64_t file_bytes) {
  double count = 1;
  for (const std::int64_t extent : header.dims) count *= static_cast<double>(extent);
  const bool fills_flat_buffer = spec.dims.size() == 1 && count == static_cast<double>(spec.count());
  if (!fills_flat_buffer && without_unit_axes(header.dims) != without_unit_axes(spec.dims)) {
    fail_input("the array has shape [{}], but {} has shape [{}]", fmt::join(header.dims, ", "), spec.name,
               fmt::join(spec.dims, ", "));
  }
  const std::int64_t present =
      (file_bytes - static_cast<std::int64_t>(header.data_offset)) / header.element_bytes;
  if (present < spec.count())
    fail_input("the file is cut short: it has {} of {} elements", present, spec.count());

  const DataTypeTraits& wanted = traits(spec.type);
  const bool is_same_width = wanted.is_float && wanted.bytes == header.element_bytes && wanted.bytes <= 2;
  const bool may_be_bits = is_same_width && spec.type != DataType::f16;
  if (!header.type && !may_be_bits) {
    fail_input("the array holds opaque {}-byte elements, but {} is {}", header.element_bytes, spec.name,
               wanted.name);
  }
  if (may_be_bits && (header.type == DataType::u16 || header.type == DataType::i16 ||
                      header.type == DataType::u8 || header.type == DataType::i8)) {
    fail_input("the array's integers could be the values of {} or the bits of its {}; save it as float32",
               spec.name, wanted.name);
  }
}

/// Empty if `to` cannot hold the value.
std::optional<kf_u64> convert_element(kf_u64 bits, DataType from, DataType to) {
  const double value = kf_decode(static_cast<int>(from), bits);
  const DataTypeTraits& target = traits(to);
  if (target.is_float) {
    const kf_u64 rounded = kf_encode(static_cast<int>(to), value);
    if (std::isfinite(value) && !std::isfinite(kf_decode(static_cast<int>(to), rounded))) return std::nullopt;
    return rounded;
  }
  // Between the 64-bit integer types a double would lose digits.
  if (!traits(from).is_float && traits(from).bytes == 8 && target.bytes == 8) {
    return bits >> 63 == 0 ? std::optional(bits) : std::nullopt;
  }
  if (value != std::floor(value) || value < target.lowest || value > target.highest) return std::nullopt;
  return kf_encode(static_cast<int>(to), value);
}

/// Takes whole elements as a file has them, and passes them on in the buffer's type.
class ElementConverter {
 public:
  ElementConverter(std::string origin, const NpyHeader& header, const BufferSpec& spec, const ByteSink& sink)
      : origin_(std::move(origin)),
        from_(header.type.value_or(spec.type)),
        big_endian_(header.big_endian),
        spec_(spec),
        sink_(sink) {}

  void operator()(std::string_view elements) {
    if (from_ == spec_.type && !big_endian_) return sink_(elements);
    const std::size_t width = traits(from_).bytes;
    const std::size_t new_width = traits(spec_.type).bytes;
    std::string converted(elements.size() / width * new_width, '\0');
    for (std::size_t i = 0; i < elements.size() / width; ++i, ++position_) {
      kf_u64 bits = 0;
      std::memcpy(&bits, elements.data() + (i * width), width);
      if (big_endian_) bits = __builtin_bswap64(bits) >> (64 - 8 * width);
      const std::optional<kf_u64> result =
          from_ == spec_.type ? bits : convert_element(bits, from_, spec_.type);
      if (!result) {
        fail_input("{}: element {} is {}, which {} cannot hold as {}", origin_, position_,
                   kf_decode(static_cast<int>(from_), bits), spec_.name, traits(spec_.type).name);
      }
      std::memcpy(converted.data() + (i * new_width), &*result, new_width);
    }
    sink_(converted);
  }

 private:
  std::string origin_;
  DataType from_;
  bool big_endian_;
  const BufferSpec& spec_;
  const ByteSink& sink_;
  std::int64_t position_ = 0;
};

/// The elements from `begin` to `end` in C order, of a file in Fortran order. A column, which runs along the
/// first axis, is contiguous in the file.
std::string gather_fortran_window(SeekableFile& file, const NpyHeader& header, std::int64_t count,
                                  std::int64_t begin, std::int64_t end) {
  const std::int64_t width = header.element_bytes;
  const std::int64_t rows = header.dims[0];
  const std::int64_t columns = count / rows;
  std::string window((end - begin) * width, '\0');
  for (std::int64_t column = 0; column < columns; ++column) {
    std::int64_t offset_in_row = 0;
    std::int64_t rest = column;
    for (std::size_t axis = 1; axis < header.dims.size(); rest /= header.dims[axis++]) {
      offset_in_row = (offset_in_row * header.dims[axis]) + (rest % header.dims[axis]);
    }
    const auto first_row_from = [&](std::int64_t position) {
      return (position - offset_in_row + columns - 1) / columns;
    };
    const std::int64_t first = first_row_from(begin);
    const std::int64_t length = first_row_from(end) - first;
    if (length == 0) continue;
    const std::string_view run = file.read(
        static_cast<std::int64_t>(header.data_offset) + ((column * rows + first) * width), length * width);
    for (std::int64_t i = 0; i < length; ++i) {
      std::memcpy(&window[((first + i) * columns + offset_in_row - begin) * width], &run[i * width], width);
    }
  }
  return window;
}

}  // namespace

void read_npy(const fs::path& path, const BufferSpec& spec, const ByteSink& sink) {
  SeekableFile file(path);
  const std::string_view start = file.read(0, std::min<std::int64_t>(file.size(), NpyHeader::max_bytes));
  NpyHeader header = at_place(path.string(), [&] { return parse_npy_header(start); });
  at_place(path.string(), [&] { check_npy_fits(header, spec, file.size()); });
  header.dims = without_unit_axes(header.dims);

  ElementConverter convert(path.string(), header, spec, sink);
  const std::int64_t width = header.element_bytes;
  const std::int64_t count = spec.count();
  const bool is_transposed = header.fortran_order && header.dims.size() > 1;
  const std::int64_t step = (is_transposed ? npy_window_bytes : npy_piece_bytes) / width;
  for (std::int64_t begin = 0; begin < count; begin += step) {
    const std::int64_t end = std::min(begin + step, count);
    if (!is_transposed) {
      convert(
          file.read(static_cast<std::int64_t>(header.data_offset) + (begin * width), (end - begin) * width));
      continue;
    }
    const std::string window = gather_fortran_window(file, header, count, begin, end);
    for (std::size_t at = 0; at < window.size(); at += npy_piece_bytes) {
      convert(std::string_view(window).substr(at, npy_piece_bytes));
    }
  }
}

void write_npy(const fs::path& path, const BufferSpec& spec,
               const std::function<void(const ByteSink&)>& produce) {
  BufferSpec stored = spec;
  if (spec.type == DataType::bf16 || spec.type == DataType::e4m3 || spec.type == DataType::e5m2)
    stored.type = DataType::f32;
  FileWriter writer(path.has_parent_path() ? path.parent_path() : ".");
  writer.append(format_npy_header(stored.type, stored.dims));
  const ByteSink append = [&](std::string_view bytes) { writer.append(bytes); };
  NpyHeader given;
  given.type = spec.type;
  ElementConverter convert(path.string(), given, stored, append);
  std::string pending;  // A piece may end inside an element.
  std::int64_t received = 0;
  produce([&](std::string_view piece) {
    received += std::ssize(piece);
    pending += piece;
    const std::size_t whole = pending.size() - (pending.size() % traits(spec.type).bytes);
    convert(std::string_view(pending).substr(0, whole));
    pending.erase(0, whole);
  });
  if (received != spec.bytes())
    fail_internal("{}: got {} bytes of {}, not {}", path.string(), received, spec.name, spec.bytes());
  writer.publish(path);
}

}  // namespace kf
