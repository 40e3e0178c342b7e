#include "task/npy.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <numeric>

#include "fixture.hpp"

namespace kf::test {
namespace {

template <typename T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string npy_file(std::string_view type, std::string_view shape, const std::string& data,
                     bool fortran = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                                         fortran ? "True" : "False", shape);
  return "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header + data;
}

BufferSpec spec_of(DataType type, std::vector<std::int64_t> dims) {
  return {.name = "x", .type = type, .dims = std::move(dims)};
}

std::string read_as(const std::string& file, DataType type, std::vector<std::int64_t> dims) {
  const TempFolder folder;
  std::string bytes;
  read_npy(folder.write("x.npy", file), spec_of(type, std::move(dims)),
           [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace

TEST_CASE("a .npy file is converted to the buffer's type") {
  CHECK(read_as(npy_file("<f8", "2,", bytes_of<double>({0.1, -2})), DataType::f32, {2}) ==
        bytes_of<float>({0.1F, -2}));
  CHECK(read_as(npy_file("<f4", "1,", bytes_of<float>({1.5F})), DataType::bf16, {1}) ==
        bytes_of<std::uint16_t>({0x3FC0}));
  CHECK(read_as(npy_file("|V2", "1,", "ab"), DataType::bf16, {1}) == "ab");
  CHECK(read_as(npy_file("<i8", "2L,", bytes_of<std::int64_t>({-3, 4})), DataType::i16, {2}) ==
        bytes_of<std::int16_t>({-3, 4}));
  const std::string large = bytes_of<std::int64_t>({(std::int64_t{1} << 60) + 1});
  CHECK(read_as(npy_file("<i8", "", large), DataType::u64, {1}) == large);
  CHECK(read_as(npy_file("|b1", "2,", std::string{1, 0}), DataType::f32, {2}) == bytes_of<float>({1, 0}));
  CHECK(read_as(npy_file(">i4", "1,", std::string{0, 0, 1, 2}), DataType::i32, {1}) ==
        bytes_of<std::int32_t>({258}));
}

TEST_CASE("axes of extent 1 do not matter, and any array fills a flat buffer") {
  CHECK(read_as(npy_file("|u1", "1, 2, 3", "abcdef"), DataType::u8, {2, 3, 1}) == "abcdef");
  CHECK(read_as(npy_file("|u1", "2, 3", "adbecf", true), DataType::u8, {6}) == "abcdef");
  CHECK(read_as(npy_file("<f4", "0, 3", "", true), DataType::f32, {0, 3}).empty());
}

TEST_CASE("Fortran order reads like C order") {
  // The last is larger than the window in which the file is rearranged, and a row straddles its end.
  const auto dims =
      GENERATE(values<std::vector<std::int64_t>>({{2, 3, 4}, {5, 1, 7}, {1, 6, 2}, {70001, 2, 31}}));
  std::vector<std::int64_t> expected(dims[0] * dims[1] * dims[2]);
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<std::int64_t> stored(expected.size());
  std::int64_t* next = stored.data();
  for (std::int64_t k = 0, rows = dims[0], columns = dims[1], depth = dims[2]; k < depth; ++k) {
    for (std::int64_t j = 0; j < columns; ++j) {
      for (std::int64_t i = 0; i < rows; ++i) *next++ = ((i * columns + j) * depth) + k;
    }
  }
  const std::string file = npy_file("<i8", fmt::format("{}", fmt::join(dims, ", ")), bytes_of(stored), true);
  CHECK((read_as(file, DataType::i64, dims) == bytes_of(expected)));
}

TEST_CASE("a .npy file that does not fit is refused with the cause") {
  const auto refused = [](const std::string& file, DataType type, const std::string& cause) {
    CHECK_THAT(refusal([&] { read_as(file, type, {1, 2}); }),
               ContainsSubstring("x.npy: ") && ContainsSubstring(cause));
  };
  refused(npy_file("|u1", "3,", "abc"), DataType::u8, "shape [3], but x has shape [1, 2]");
  refused(npy_file("<f4", "2,", "abcde"), DataType::f32, "cut short");
  refused(npy_file("<i4", "2,", bytes_of<std::int32_t>({1, 256})), DataType::u8, "element 1 is 256");
  refused(npy_file("<f4", "2,", bytes_of<float>({0.5F, 1})), DataType::i32, "element 0 is 0.5");
  refused(npy_file("<f4", "2,", bytes_of<float>({1, 1e6F})), DataType::f16, "cannot hold as f16");
  refused(npy_file("<u2", "2,", "abcd"), DataType::bf16, "bits of its bf16");
  refused(npy_file("|V2", "2,", "abcd"), DataType::f32, "opaque");
  refused(npy_file("<c8", "2,", ""), DataType::f32, "'c8' is not supported");
  refused(npy_file("<U2", "2,", ""), DataType::u16, "'U2' is not supported");
  refused(npy_file("<f4", "2,", "").substr(0, 30), DataType::f32, "ends inside its header");
  refused("PK\3\4", DataType::f32, ".npz");
  refused("1,2\n", DataType::f32, "not a .npy file");
}

TEST_CASE("every type survives being written in odd pieces and read") {
  const TempFolder folder;
  for (const std::string& name : data_type_names()) {
    CAPTURE(name);
    const BufferSpec spec = spec_of(parse_data_type(name).value(), {3, 2});
    std::string data(spec.bytes(), spec.type == DataType::boolean ? '\1' : '\x31');
    data[0] = 0;
    write_npy(folder.path() / "x.npy", spec, [&](const ByteSink& sink) {
      for (std::size_t at = 0; at < data.size(); at += 5) sink(std::string_view(data).substr(at, 5));
    });
    const std::string file = read_file(folder.path() / "x.npy");
    CHECK(file.find('\n') % 64 == 63);
    CHECK(read_as(file, spec.type, spec.dims) == data);
  }
}

TEST_CASE("types that NumPy lacks are written as float32") {
  const TempFolder folder;
  write_npy(folder.path() / "x.npy", spec_of(DataType::bf16, {}),
            [](const ByteSink& sink) { sink("\xC0\x3F"); });
  const std::string file = read_file(folder.path() / "x.npy");
  CHECK_THAT(file, ContainsSubstring("{'descr': '<f4', 'fortran_order': False, 'shape': (), }"));
  CHECK(file.ends_with(bytes_of<float>({1.5F})));
}

}  // namespace kf::test
