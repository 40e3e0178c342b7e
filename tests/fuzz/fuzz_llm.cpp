// The libFuzzer target for what lib/llm reads: servers' responses, exchange records, --model and notes.

#include <cstdint>
#include <span>

#include "base/files.hpp"
#include "llm/parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.

/// Seeds each corpus folder on the command line.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const char* word : std::span(*words, *count)) {
    if (!kf::fs::is_directory(word)) continue;
    int number = 0;
    for (const std::string& sample : kf::test::llm_parser_samples())
      kf::write_file(kf::fs::path(word) / ("sample-" + std::to_string(++number)), sample);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  kf::test::read_with_llm_parsers({reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
