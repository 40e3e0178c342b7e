#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kf::test {

/// One kind of input, for the mutation test and the fuzzers.
struct ParserUnderTest {
  std::string name;
  std::string sample;  ///< A valid input that uses much of the format.
  void (*read)(std::string_view input);
};

const std::vector<ParserUnderTest>& parsers_under_test();

/// False if the input was refused as bad. Anything else that is thrown is a fault, and passes through.
bool accepts(const ParserUnderTest& parser, std::string_view input);

}  // namespace kf::test
