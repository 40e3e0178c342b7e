#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "llm/code_search.hpp"
#include "search/rewrite_fixture.hpp"

namespace kf::test {
namespace {

using Catch::Matchers::ContainsSubstring;

struct AnswerCase {
  std::string text;
  std::string expected;
};

constexpr const char* store_line = "  if (i < n) y[i] = scale * x[i];";

std::string kernel_with_blocks() {
  return "#define TILE 4\n" +
         kernel_with("  // EVOLVE-BLOCK-START\n  int inside = 1;\n  // EVOLVE-BLOCK-END\n  int after = 1;");
}

}  // namespace

TEST_CASE("a kernel is found in an answer, however it is dressed") {
  const std::string source = kernel_with("  int marker = 1;");
  const std::string text = GENERATE_COPY(
      "```\n" + source + "```", "~~~cpp\n" + source + "~~~\nHope this helps!",
      "````cuda\n" + source + "````\n", source,
      "A draft:\n```\n" + kernel_with("  int draft;") + "```\nBetter:\n```cuda\n" + source + "```\n",
      "```cuda\n" + source + "```\nIt is launched by\n```\n//kf launch scale_all(x) grid(1) block(1)\n```\n",
      "\xEF\xBB\xBF" + whole_answer(source));
  CHECK(parse_answer(text).source == source);
}

TEST_CASE("an answer's idea and lesson are read") {
  const Answer answer =
      parse_answer("**Idea:** tile it\r\n- Lesson: spills hurt\r\n```\r\n" + kernel_with("") + "```");
  CHECK(answer.idea == "tile it");
  CHECK(answer.lesson == "spills hurt");
}

TEST_CASE("an answer of no use gets its reason") {
  const AnswerCase given = GENERATE(values<AnswerCase>({
      {" \n", "empty"},
      {std::string("\x01\0\0\x02\0\x03\0\0\0", 9), "the answer"},
      {"I cannot help with that.", "neither a fenced code block nor"},
      {"```cuda\n//kf launch k() grid(1) block(1)\n__global__ void k() {", "cut short"},
      {"```\n\n```", "code block is empty"},
      {"```\n//kf launch k() grid(1) block(1)\n```\n```\n__global__ void k() { return; }\n```",
       "in one fenced block"},
      {"<<<<<<< SEARCH\nint\n=======\nlo", "cut short: edit 1"},
      {"<<<<<<< SEARCH\nint\n>>>>>>> REPLACE", "edit 1 lacks its ======="},
      {"=======\nint\n>>>>>>> REPLACE", "edit 1 lacks its <<<<<<< SEARCH"},
      {edit_answer("", "int a;"), "nothing between"},
      {edit_answer(store_line, "y[0] = 0;") + edit_answer("int absent;", ""),
       "edit 2 does not apply: there is no line `int absent;`"},
      {edit_answer("float", "double"), "is found in 3 places"},
      {edit_answer(std::string("}\n") + store_line, ""), "not next to each other"},
      {edit_answer(store_line, store_line), "change nothing"},
      {whole_answer(kernel_with("/* only a comment differs */")), "unchanged"},
      {"Search headers: make_tensor", "none are offered"},
  }));
  RewriteBench bench;
  const Rewrite& rewrite = bench.answer(bench.ask(), given.text);
  CHECK(rewrite.standing == Standing::unusable);
  CHECK_THAT(rewrite.reason, ContainsSubstring(given.expected));
  CHECK(rewrite.source.empty());
  CHECK_THAT(bench.ask().question.prompt.messages[0].text, ContainsSubstring(given.expected));
}

TEST_CASE("edits apply in order, and forgive indentation") {
  const std::vector<TextEdit> edits = parse_answer("```\n" + edit_answer("a = 1;\nb = 2;", "  c = 3;") +
                                                   edit_answer("= 3", "= 4") + edit_answer("end", "") + "```")
                                          .edits;
  CHECK(apply_edits("  a = 1;  \n  b = 2;\nbend\nend\n", edits) == "  c = 4;\nbend\n\n");
}

TEST_CASE("a repeated kernel is not run again, but one with other knobs or signs is") {
  RewriteBench bench;
  CHECK(bench.answer(bench.ask(), whole_answer(kernel_with("int a = n - -n;"))).works());
  bench.answer(bench.ask(), whole_answer(kernel_with("int b;")), 1);
  CHECK(bench.answer(bench.ask({}), whole_answer(kernel_with("int  a=n - -n; // again"))).reason ==
        "the answer repeats kernel 1");
  CHECK(bench.answer(bench.ask(), whole_answer(kernel_with("int a = n--n;"))).works());
  CHECK(bench.answer(bench.ask(), whole_answer("//kf tune A = 1, 2\n" + kernel_with("int b;"))).works());
}

TEST_CASE("only the EVOLVE blocks and the directives may change") {
  const AnswerCase given = GENERATE(values<AnswerCase>({
      {edit_answer("  int inside = 1;", "  int inside = 2;") +
           edit_answer("block(64)", "block(64)\n//kf tune A = 1"),
       ""},
      {edit_answer("  int after = 1;", "  int after = 2;"), "is changed at `int after = 1;`"},
      {edit_answer("#define TILE 4", "#define TILE 8"), "is changed at `#define TILE 4`"},
      {edit_answer("  // EVOLVE-BLOCK-START", "  n = 0;\n  // EVOLVE-BLOCK-START"),
       "`n = 0;` is added outside"},
      {edit_answer("  // EVOLVE-BLOCK-END\n  int after = 1;", "  int after = 1;\n  // EVOLVE-BLOCK-END"),
       "is changed at"},
      {edit_answer("#define TILE 4", "int top;\n#define TILE 4"), "where the answer has `int top;`"},
      {edit_answer("  int inside = 1;", "#if 0"), "is changed at"},
      {edit_answer("  int inside = 1;", "/*"), "is changed at"},
      {edit_answer("  // EVOLVE-BLOCK-END", ""), "do not pair up"},
      {whole_answer(kernel_with("int b;")), "keep every marker"},
  }));
  RewriteBench bench(kernel_with_blocks());
  const Exchange exchange = bench.ask();
  CHECK_THAT(exchange.question.prompt.system, ContainsSubstring("EVOLVE blocks"));
  const Rewrite& rewrite = bench.answer(exchange, given.text);
  CHECK(rewrite.works() == given.expected.empty());
  CHECK_THAT(rewrite.reason, ContainsSubstring(given.expected));
}

TEST_CASE("a starting kernel whose markers do not pair up is bad input") {
  CHECK_THROWS_WITH(RewriteBench(kernel_with("// EVOLVE-BLOCK-END")), ContainsSubstring("start.cu: line 5"));
}

TEST_CASE("a rewrite reaches no file and no approximation that the user did not offer") {
  RewriteBench bench("#include \"own.cuh\"\n" + kernel_with("// start"));
  const std::string outside = (bench.folder.path() / "private.h").string();
  const AnswerCase given = GENERATE(values<AnswerCase>({
      {"#include \"own.cuh\"\n#include <tools.cuh>\n#include <cuda_fp16.h>", ""},
      {R"(asm "rsqrt.approx.ftz.f32"; // not sqrt.approx, and not a ## b)", ""},
      {"#include \"private.h\"", "is refused"},
      {"#include \"ABSOLUTE\"", "is refused"},
      {"#include <../private.h>", "is refused"},
      {"#include <.env>", "is refused"},
      {"#define FILE \"private.h\"\n#include FILE", "is refused"},
      {"#inc\\\nlude \"private.h\"", "is refused"},
      {"%:include \"private.h\"", "is refused"},
      {"#embed \"private.h\"", "is refused"},
      {"#define FAST(f) __ ## f", "pastes tokens"},
      {R"(const char* op = "{\nrcp." "approx.f32";)", "rcp.approx"},
      {"//kf tune OP = \"div.approx.f32\"", "div.approx"},
      {"__asm__(\"nop\");", "assembly"},
  }));
  std::string line = given.text;
  if (const std::size_t at = line.find("ABSOLUTE"); at != std::string::npos) line.replace(at, 8, outside);
  const Rewrite& rewrite = bench.answer(bench.ask(), whole_answer(line + "\n" + kernel_with("int b;")));
  CHECK(bench.reading.kernel.has_value() == given.expected.empty());
  CHECK_THAT(rewrite.reason, ContainsSubstring(given.expected));
}

TEST_CASE("a model may look at headers before it answers, but not for ever") {
  RewriteBench bench;
  bench.folder.write("cutlass/include/cute/layout.hpp", "// first\nstruct Layout { int stride; };\n");
  const CodeSearch headers(bench.folder.path() / "cutlass");
  bench.code_search = &headers;
  bench.begin();
  const Rewrite& rewrite =
      bench.answer(bench.ask(), "Search headers: struct Layout\nRead header: cute/layout.hpp 2");
  const Question follow_up = bench.reading.follow_up.value();
  REQUIRE(follow_up.prompt.messages.size() == 3);
  CHECK_THAT(follow_up.prompt.messages[2].text,
             ContainsSubstring("cute/layout.hpp:2") && !ContainsSubstring("// first"));
  SECTION("the kernel belongs to the first question") {
    CHECK(&bench.answer(bench.ask(follow_up), edit_answer("// start", "int b;")) == &rewrite);
    CHECK(rewrite.works());
  }
  SECTION("a third look-up is refused") {
    bench.answer(bench.ask(follow_up), "Search headers: stride");
    bench.answer(bench.ask(bench.reading.follow_up.value()), "Search headers: int");
    CHECK_THAT(rewrite.reason, ContainsSubstring("after 2 look-ups"));
  }
}

}  // namespace kf::test
