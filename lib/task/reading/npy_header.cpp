#include "task/reading/npy_header.hpp"

#include <fmt/ranges.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "task/words.hpp"

namespace kf {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// What follows `'key':` in the header's Python dictionary.
std::string_view npy_entry(std::string_view dictionary, std::string_view key) {
  std::size_t at = dictionary.find(key);
  if (at != std::string_view::npos) at = dictionary.find(':', at);
  const std::string_view entry = at == std::string_view::npos ? "" : trim(dictionary.substr(at + 1));
  if (entry.empty()) fail_input("the .npy header lacks '{}'", key);
  return entry;
}

void read_npy_type(std::string_view entry, NpyHeader& header) {
  if (entry[0] != '\'' && entry[0] != '"') fail_input("the array has named fields; save one plain array");
  std::string_view code = entry.substr(1, entry.find(entry[0], 1) - 1);
  header.big_endian = code.starts_with('>');
  if (is_one_of(code.substr(0, 1), {"<", ">", "|", "="})) code.remove_prefix(1);
  if (code.size() == 2 && is_digit(code[1])) {
    header.element_bytes = code[1] - '0';
    if (is_one_of(code, {"V1", "V2", "f1"})) return;
    header.type = code == "b1" ? DataType::boolean
                               : parse_data_type(fmt::format("{}{}", code[0], 8 * header.element_bytes));
  }
  if (!header.type || code[0] < 'a') {
    fail_input("NumPy type '{}' is not supported; save real numbers, integers or booleans",
               abbreviate(code, 20));
  }
}

std::vector<std::int64_t> read_npy_dims(std::string_view entry) {
  const std::size_t closing = entry.find(')');
  if (entry[0] != '(' || closing == std::string_view::npos)
    fail_input("the .npy header's shape is not a tuple");
  std::vector<std::int64_t> dims;
  for (std::string_view rest = trim(entry.substr(1, closing - 1)); !rest.empty();) {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    if (error != std::errc() || extent < 0)
      fail_input("the .npy header's shape holds something other than sizes");
    dims.push_back(extent);
    rest.remove_prefix(end - rest.data());
    rest.remove_prefix(std::min(rest.find_first_not_of("L, "), rest.size()));  // Python 2 wrote 3L.
  }
  return dims;
}

}  // namespace

NpyHeader parse_npy_header(std::string_view start) {
  if (start.starts_with("PK"))
    fail_input("this is a zip archive (.npz or .pt); write the array with numpy.save");
  if (start.starts_with("version https://git-lfs"))
    fail_input("this is a Git LFS pointer; run `git lfs pull`");
  if (!start.starts_with(npy_magic)) fail_input("this is not a .npy file; write it with numpy.save");
  if (start.size() < 12) fail_input("the file ends inside its header");
  const auto byte = [&](std::size_t at) -> std::size_t { return static_cast<unsigned char>(start[at]); };
  if (byte(6) < 1 || byte(6) > 3) fail_input("version {} of the .npy format is unknown", byte(6));
  const std::size_t opening = byte(6) == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = opening; at-- > 8;) length = length << 8 | byte(at);
  if (length > NpyHeader::max_bytes - opening)
    fail_input("the header is larger than the limit of {} bytes", NpyHeader::max_bytes);
  if (opening + length > start.size()) fail_input("the file ends inside its header");

  const std::string_view dictionary = start.substr(opening, length);
  NpyHeader header;
  header.data_offset = opening + length;
  read_npy_type(npy_entry(dictionary, "descr"), header);
  const std::string_view order = leading_word(npy_entry(dictionary, "fortran_order"));
  if (order != "True" && order != "False")
    fail_input("the .npy header's fortran_order is neither True nor False");
  header.fortran_order = order == "True";
  header.dims = read_npy_dims(npy_entry(dictionary, "shape"));
  return header;
}

std::string format_npy_header(DataType type, const std::vector<std::int64_t>& dims) {
  constexpr std::size_t opening = 10;
  constexpr std::size_t alignment = 64;
  const DataTypeTraits& element = traits(type);
  std::string dictionary = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                       element.bytes == 1 ? '|' : '<', element.name[0], element.bytes,
                                       fmt::join(dims, ", "), dims.size() == 1 ? "," : "");
  dictionary.append(alignment - 1 - ((opening + dictionary.size()) % alignment), ' ');
  dictionary += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xFF),
                                       static_cast<char>(dictionary.size() >> 8)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

}  // namespace kf
