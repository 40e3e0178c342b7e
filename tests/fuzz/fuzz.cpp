// The libFuzzer target for the parser that KF_FUZZ_PARSER names.
#include <algorithm>
#include <cstdint>
#include <span>

#include "base/files.hpp"
#include "task/parsers.hpp"

namespace {

const kf::test::ParserUnderTest& fuzzed_parser() {
  static const auto parser =
      std::ranges::find(kf::test::parsers_under_test(), KF_FUZZ_PARSER, &kf::test::ParserUnderTest::name);
  return *parser;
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
