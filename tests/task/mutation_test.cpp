#include "fixture.hpp"
#include "parsers.hpp"

namespace kf::test {
namespace {

std::string mutate(std::string text, Random& random) {
  constexpr std::array pieces{"(",  ")",  "[",  "]", "{", "}", "<", ">",    ",",    "\"",         "\\",
                              "\n", "//", "/*", "#", "-", "0", " ", "\xFF", "null", "9999999999", "1e400"};
  for (std::size_t edits = 1 + (random() % 3); edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const std::size_t length = random() % 8;
    const std::string copied = text.substr(random() % text.size(), length);
    const std::size_t choice = random() % (2 * pieces.size());
    text.replace(at, random() % 2 * length, choice < pieces.size() ? pieces.at(choice) : copied);
  }
  return text;
}

}  // namespace

TEST_CASE("every parser takes damaged input, or refuses it as bad input") {
  for (const ParserUnderTest& parser : parsers_under_test()) {
    CAPTURE(parser.name);
    REQUIRE(refusal([&] { parser.read(parser.sample); }) == "no error");
    Random random(2024);
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
      const std::string input = mutate(parser.sample, random);
      CAPTURE(input);
      REQUIRE_NOTHROW(refused += accepts(parser, input) ? 0 : 1);
    }
    CHECK(refused > 0);
  }
}

}  // namespace kf::test
