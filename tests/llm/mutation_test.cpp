#include <catch2/catch_test_macros.hpp>
#include <random>

#include "llm/parsers.hpp"

namespace kf::test {
namespace {

TEST_CASE("damaged responses, records, options and notes are read or refused") {
  std::mt19937 random(1);
  for (const std::string& sample : llm_parser_samples()) {
    for (int round = 0; round < 40; ++round) {
      std::string input = sample;
      const std::string piece = sample.substr(random() % sample.size(), random() % 8);
      input.replace(random() % input.size(), random() % 8, piece);
      CAPTURE(input);
      CHECK_NOTHROW(read_with_llm_parsers(input));
    }
  }
}

}  // namespace
}  // namespace kf::test
