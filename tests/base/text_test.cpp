#include "base/text.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

namespace kf {

using namespace std::string_literals;

TEST_CASE("every way of saving a text decodes alike") {
  const std::string saved = GENERATE("a\xC3\xA9\nb"s,
                                     "\xEF\xBB\xBF"
                                     "a\xC3\xA9\r\nb"s,
                                     "a\xE9\rb"s,
                                     "\xFF\xFE"
                                     "a\0\xE9\0\r\0\n\0b\0"s,
                                     "\xFE\xFF\0a\0\xE9\0\n\0b"s, "a\0\xE9\0\n\0b\0"s, "\0a\0\xE9\0\n\0b"s,
                                     "\xFF\xFE\0\0a\0\0\0\xE9\0\0\0\n\0\0\0b\0\0\0"s);
  CHECK(decode_text(saved, "f") == "aé\nb");
}

TEST_CASE("surrogate pairs and mixed encodings decode") {
  CHECK(decode_text("\xFF\xFE\x3D\xD8\x00\xDE"s, "f") == "😀");
  CHECK(decode_text("\xE9 \xC3\xA9", "f") == "é é");
  CHECK(decode_text("", "f").empty());
}

TEST_CASE("what is not text is refused by name") {
  const std::string bytes = GENERATE("ab\0cd"s,
                                     "\xFF\xFE"
                                     "a"s,
                                     "\xFF\xFE\x3D\xD8"
                                     "a\0"s);
  CHECK_THROWS_WITH(decode_text(bytes, "file.cu"), Catch::Matchers::StartsWith("file.cu: "));
}

TEST_CASE("text is trimmed, and cut between characters") {
  CHECK(trim(" \ta b\n") == "a b");
  CHECK(trim("  ").empty());
  CHECK(abbreviate("aéb", 2) == "a...");
  CHECK(abbreviate("aéb", 4) == "aéb");
}

}  // namespace kf
