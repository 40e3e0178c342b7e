#include "llm/retrieval.hpp"

#include "llm/code_search.hpp"
#include "llm/documents.hpp"
#include "llm/rig.hpp"

namespace kf::test {
namespace {

TEST_CASE("a name, a finding or an error finds its note") {
  Warnings warnings;
  const Retrieval notes(Language::cuda, {}, warnings);
  for (const auto& [query, title] :
       {std::pair{"histogram", "Histogram"},
        {"spmv", "Sparse"},
        {"nbody", "All pairs"},
        {"topk", "Top-k"},
        {"stencil3d", "Stencil"},
        {"depthwise_conv2d", "Convolution"},
        {"The kernel spills 120 bytes of registers", "Register spills"},
        {"global loads are uncoalesced: 8 sectors a request", "Coalescing"},
        {"error: identifier \"uint32_t\" is undefined", "CUDA compile errors"}}) {
    CAPTURE(query);
    CHECK_THAT(notes.search(query).at(0).title, ContainsSubstring(title));
  }
  CHECK(Retrieval(Language::opencl, {}, warnings).search("wgmma").empty());
}

TEST_CASE("the notes on CuTe come only with its headers") {
  const TempFolder folder;
  Warnings warnings;
  Retrieval notes(Language::cuda, {}, warnings);
  notes.add_library_notes({folder.path()});
  CHECK(notes.search("TiledMMA").empty());
  folder.write("cute/tensor.hpp", "");
  notes.add_library_notes({folder.path()});
  CHECK(notes.search("TiledMMA").at(0).title.starts_with("CuTe"));
}

TEST_CASE("any text is a query, and the limits hold") {
  Warnings warnings;
  const Retrieval notes(Language::sycl, {}, warnings);
  for (const char* query :
       {"", "\"", "AND OR NOT (", "title: x*", "'; DROP TABLE passages; --", "\xFF\xFE", "——"})
    CHECK_NOTHROW(notes.search(query));
  CHECK(notes.search("shared memory", 2).size() == 2);
  std::size_t bytes = 0;
  for (const Passage& passage : notes.search("shared memory", 50, 1500)) bytes += passage.text.size();
  CHECK((bytes > 500 && bytes <= 1500));
}

TEST_CASE("the user's documents are searched, and what is not text is reported") {
  const TempFolder folder;
  folder.write("docs/deep/chip.md",
               "Intro\r\n\r\n## Quirks\r\nThe frobnicator stalls.\r\n```\r\n# not a heading\r\n```\r\n");
  folder.write("docs/.git/config", "frobnicator");
  const fs::path pdf = folder.write("docs/paper.pdf", "%PDF-1.7 frobnicator");
  Warnings warnings;
  const std::vector<Passage> found =
      Retrieval(Language::opencl, {folder.path() / "docs"}, warnings).search("frobnicators");
  REQUIRE(found.size() == 1);
  CHECK(found[0].title == "Quirks");
  CHECK(found[0].origin == "deep/chip.md");
  CHECK(found[0].text == "The frobnicator stalls.\n```\n# not a heading\n```");
  CHECK_THAT(warnings.all().at(0), ContainsSubstring("paper.pdf"));
  CHECK_THROWS_WITH(Retrieval(Language::opencl, {pdf}, warnings), ContainsSubstring("pdftotext"));
  CHECK_THROWS_WITH(Retrieval(Language::opencl, {folder.path() / "none"}, warnings),
                    ContainsSubstring("cannot read"));
}

TEST_CASE("a text with no breaks is cut between characters, and nothing is lost") {
  std::string text;
  for (int count = 0; count < 9000; ++count) text += "語";
  std::string joined;
  for (const Passage& passage : split_into_passages(text, "long", "long")) {
    CHECK((passage.text.size() <= 4000 && passage.text.size() % 3 == 0));
    joined += passage.text;
  }
  CHECK(joined == text);
}

TEST_CASE("a past winner is another task's fastest kernel that passed the thorough checks") {
  const TempFolder folder;
  Warnings warnings;
  Archive archive(folder.path() / "a.db", warnings);
  const auto store = [&](const std::string& task, const std::string& source, double time_us,
                         bool is_thorough) {
    const SearchRecord search{source, source, task, "k", source, "[]", {{"N", 8}}, "chip"};
    archive.store_search(search, source);
    archive.store_trial(search, {"{}", Verdict::correct, "", time_us, is_thorough});
  };
  store("zebra", "__kernel slow", 9, true);
  store("zebra", "__kernel fast", 5, true);
  store("zebra", "__kernel unchecked", 1, false);
  store("yak", "__global__ other_language", 1, true);
  store("gnu", "__kernel own", 1, true);
  Retrieval retrieval(Language::opencl, {}, warnings);
  retrieval.add_past_winners(archive, "gnu");
  CHECK_THAT(retrieval.search("zebra").at(0).text,
             ContainsSubstring("__kernel fast") && ContainsSubstring("5 us"));
  CHECK(retrieval.search("yak gnu").empty());
  CHECK(warnings.all().empty());
}

struct Checkout {
  Checkout() {
    folder.write("cutlass/include/cute/a_use.hpp", "// see make_tile\nauto t = make_tile(1);\n");
    folder.write("cutlass/include/cute/tile.hpp", "/* Copyright\n */\nauto\nmake_tile(int size)\n{}\n");
    std::string many;
    for (int line = 1; line <= 1000; ++line) many += fmt::format("struct Atom{} {{}};\n", line);
    folder.write("cutlass/include/cutlass/many.h", many);
    folder.write("cutlass/include/other/private.h", "secret");
    fs::create_symlink(folder.write("outside.h", "secret"), folder.path() / "cutlass/include/cute/link.h");
  }
  TempFolder folder;
};

TEST_CASE("header search puts definitions first, and keeps to its size") {
  const Checkout checkout;
  const CodeSearch headers(checkout.folder.path() / GENERATE("cutlass", "cutlass/include"));
  CHECK(headers.search("cute::make_tile")
            .starts_with("cute/tile.hpp:4: make_tile(int size)\ncute/a_use.hpp:2:"));
  CHECK(headers.search("make_tile size") == "cute/tile.hpp:4: make_tile(int size)\n");
  CHECK(headers.search("Atom", 80) ==
        "cutlass/many.h:1: struct Atom1 {};\ncutlass/many.h:2: struct Atom2 {};\n(998 more lines match.)\n");
  CHECK(headers.read("<cute/tile.hpp>") ==
        "cute/tile.hpp, lines 3 to 5 of 5:\nauto\nmake_tile(int size)\n{}\n");
  CHECK(headers.read("cutlass/many.h", 999, 1) ==
        "cutlass/many.h, lines 999 to 999 of 1000:\nstruct Atom999 {};\n");
  CHECK(headers.read("cutlass/many.h", 1, 1000, 500).size() < 600);
  CHECK_THAT(headers.read("cutlass/many.h", 2000), ContainsSubstring("only 1000 lines"));
  CHECK_THAT(headers.read("tile.hpp"), ContainsSubstring("but there is cute/tile.hpp"));
}

TEST_CASE("no request reads outside the headers") {
  const Checkout checkout;
  const fs::path& root = checkout.folder.path();
  const CodeSearch headers(root / "cutlass");
  for (const fs::path& path : {root / "outside.h", fs::path("../../outside.h"), fs::path("cute/link.h"),
                               fs::path("other/private.h")})
    CHECK(headers.read(path.string()).starts_with("There is no header"));
  CHECK(headers.search("secret").starts_with("No line"));
  CHECK_THROWS_WITH(CodeSearch(root / "none"), ContainsSubstring("not a folder"));
}

}  // namespace
}  // namespace kf::test
