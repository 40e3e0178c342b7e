// The libFuzzer target for the parser that the program is named after, as fuzz_npy is.

#include <cstdint>
#include <span>

#include "../task/parsers.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "search/measured/space_file.hpp"
#include "support/temp_folder.hpp"

namespace {

void read_as_space(std::string_view input) {
  static const kf::test::TempFolder folder;
  kf::read_space_file(folder.write("input.csv", input)).as_prior();
}

const kf::test::ParserUnderTest& fuzzed_parser() {
  static const std::string program = kf::fs::canonical("/proc/self/exe").filename();
  // This one belongs to a later layer than test_task links.
  static const kf::test::ParserUnderTest csv{
      "csv", "sep=;\nA title\n;BLOCK;\"TYPE\";Time (ms);notes\n0;32;half;1,5;\n1;1.024;\"a\"\"b\";;slow\n",
      read_as_space};
  if (program == "fuzz_csv") return csv;
  for (const kf::test::ParserUnderTest& parser : kf::test::parsers_under_test()) {
    if (program == "fuzz_" + parser.name) return parser;
  }
  kf::fail_internal("{} is named after no parser", program);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.

/// Seeds each corpus folder on the command line.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const char* word : std::span(*words, *count)) {
    if (kf::fs::is_directory(word)) kf::write_file(kf::fs::path(word) / "sample", fuzzed_parser().sample);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  accepts(fuzzed_parser(), {reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
